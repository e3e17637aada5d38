"""The pages of a phase and of an item. Both are reached from the study's overview."""

from typing import Any

import pydantic
from adminsortable2.admin import SortableAdminBase, SortableTabularInline
from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from studyplatform.accounts.team_admin import TeamAdmin
from studyplatform.stimuli.models import Scenario
from studyplatform.studies.admin.settings_fields import Suggesting, roles_of, settings_fields
from studyplatform.studies.complaints import complaints
from studyplatform.studies.drafts import COMMON_FIELDS, PHASE_FIELDS
from studyplatform.studies.item_types import ITEM_TYPES, BaseItem, why_unknown
from studyplatform.studies.models import Item, Phase, Study

EMPTY: tuple[Any, ...] = ("", None, [])


class PartAdmin(TeamAdmin):
    """Left out of the index, added on its study's pages, and returning to the overview."""

    change_form_template = "studies/part_form.html"

    class Media:
        css = {"all": ["studies/admin.css"]}

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def response_post_save_change(self, request: HttpRequest, obj: Any) -> Any:
        return redirect(_study_of(obj))

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        if "_preview" not in request.POST:
            return super().response_change(request, obj)
        phase, study = obj if isinstance(obj, Phase) else obj.phase, _study_of(obj)
        item = obj if isinstance(obj, Item) else phase.items.first()
        arm = phase.conditions[0] if phase.conditions and study.design == "between" else ""
        query = {"condition": arm, "page": item.key if item else ""}
        return redirect(reverse("admin:studies_preview", args=[study.pk], query=query))

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        part = self.get_object(request, object_id)
        response = super().delete_view(request, object_id, extra_context)
        return redirect(_study_of(part)) if part and response.status_code == 302 else response

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["study"] = _study_of(context["original"])
        return super().render_change_form(request, context, *args, **kwargs)


def _study_of(part: Phase | Item) -> Study:
    return part.study if isinstance(part, Phase) else part.phase.study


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
    form = PhaseForm
    fields = list(PHASE_FIELDS)
    list_display = ["key", "study", "kind"]
    inlines = [ItemInline]


class ItemForm(forms.ModelForm[Item]):
    """`ItemAdmin` adds a field for each setting of the item's type."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {**self.initial, **self.instance.settings}

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        given = {name: v for name, v in self.cleaned_data.items() if v not in EMPTY}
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
    readonly_fields = ["phase", "type"]
    list_display = ["key", "phase", "type"]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        """An item whose plug-in is gone has no form. Its phase's page can still delete it."""
        item = self.get_object(request, object_id)
        if item and item.type not in ITEM_TYPES:
            messages.error(request, f"Item {item.key} cannot be edited: {why_unknown(item.type)}.")
            return redirect("admin:studies_phase_change", item.phase_id)
        return super().change_view(request, object_id, *args, **kwargs)

    def get_fields(self, request: HttpRequest, obj: Item | None = None) -> list[Any]:
        own = settings_fields(ITEM_TYPES[obj.type] if obj else BaseItem)
        seldom = ("as_slider", "keep_with_previous")
        return ["phase", *(name for name in COMMON_FIELDS if name not in seldom), *own, *seldom]

    def get_form(
        self, request: HttpRequest, obj: Item | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        fields = settings_fields(ITEM_TYPES[obj.type] if obj else BaseItem)
        if obj:
            study = obj.phase.study
            scenarios = Scenario.objects.filter(stimulus_set=study.stimulus_set_id)
            names, roles = scenarios.values_list("name", flat=True), roles_of(study)
            kwargs["widgets"] = {"scenario": Suggesting(names), "role": Suggesting(roles)}
            for name in fields.keys() & {"second_scenario", "second_role"}:
                fields[name].widget = kwargs["widgets"][name.removeprefix("second_")]
        kwargs["form"] = type("ItemForm", (ItemForm,), fields)
        return super().get_form(request, obj, change, **kwargs)
