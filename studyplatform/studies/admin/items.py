"""The pages of a phase and of an item. Both are reached from the study's page."""

from typing import Any

import pydantic
from adminsortable2.admin import SortableAdminBase, SortableTabularInline
from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from studyplatform.studies.admin.settings_fields import settings_fields
from studyplatform.studies.complaints import complaints
from studyplatform.studies.drafts import COMMON_FIELDS
from studyplatform.studies.item_types import ITEM_TYPES, BaseItem
from studyplatform.studies.models import Item, Phase


class PartAdmin(admin.ModelAdmin[Any]):
    """Left out of the index, added on its parent's page, and returning to that page."""

    parent: str

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def response_post_save_change(self, request: HttpRequest, obj: Any) -> Any:
        return self._parent_page(obj)

    def _parent_page(self, obj: Any) -> HttpResponse:
        return redirect(f"admin:studies_{self.parent}_change", getattr(obj, self.parent).pk)


class ItemInline(SortableTabularInline):
    model = Item
    fields = ["key", "type", "title", "scenario", "position"]
    extra = 0
    show_change_link = True

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        return super().get_formset(request, obj, form=ItemRowForm, **kwargs)


class ItemRowForm(forms.ModelForm[Item]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and "type" in self.fields:
            self.fields["type"].disabled = True  # Its settings belong to its type.


class PhaseForm(forms.ModelForm[Phase]):
    conditions = forms.MultipleChoiceField(
        label="Only for",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, every condition sees this phase.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        keys = [*self.instance.study.conditions.values_list("key", flat=True)]
        choices = dict.fromkeys([*keys, *self.instance.conditions])
        self.fields["conditions"].choices = [(key, key) for key in choices]  # type: ignore[attr-defined]


@admin.register(Phase)
class PhaseAdmin(SortableAdminBase, PartAdmin):
    parent = "study"
    form = PhaseForm
    fields = ["study", "key", "kind", "title", "conditions", "shuffle"]
    readonly_fields = ["study"]
    list_display = ["key", "study", "kind"]
    inlines = [ItemInline]

    class Media:
        css = {"all": ["studies/admin.css"]}


class ItemForm(forms.ModelForm[Item]):
    """`ItemAdmin` adds a field for each setting of the item's type."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {**self.initial, **self.instance.settings}

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        given = {name: v for name, v in self.cleaned_data.items() if v not in ("", None, [])}
        item_type = ITEM_TYPES[self.instance.type]
        try:
            item = item_type.model_validate({**given, "type": self.instance.type})
        except pydantic.ValidationError as error:
            for where, what in complaints(error):
                self.add_error(str(where[0]) if where else None, f"{what[0].upper()}{what[1:]}.")
        else:
            self.instance.settings = item.model_dump(mode="json", exclude=set(COMMON_FIELDS))


@admin.register(Item)
class ItemAdmin(PartAdmin):
    parent = "phase"
    readonly_fields = ["phase", "type"]
    list_display = ["key", "phase", "type"]

    def get_fields(self, request: HttpRequest, obj: Item | None = None) -> list[Any]:
        if obj is None or not self.has_change_permission(request, obj):
            return ["phase", *COMMON_FIELDS, "settings"]
        return ["phase", *COMMON_FIELDS, *settings_fields(ITEM_TYPES[obj.type])]

    def get_form(
        self, request: HttpRequest, obj: Item | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        fields = settings_fields(ITEM_TYPES[obj.type] if obj else BaseItem)
        kwargs["form"] = type("ItemForm", (ItemForm,), fields)
        return super().get_form(request, obj, change, **kwargs)
