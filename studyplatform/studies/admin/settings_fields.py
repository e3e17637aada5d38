"""Form fields for an item type's own settings, so that nobody has to edit JSON."""

from typing import Any, Literal, get_args, get_origin

from django import forms
from pydantic.fields import FieldInfo

from studyplatform.studies.fields import Part
from studyplatform.studies.item_types import BaseItem


class LinesField(forms.CharField):
    """A list, with an entry on each line."""

    widget = forms.Textarea({"rows": 7, "class": "vLargeTextField"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(self.line_of, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [self.entry_of(line.strip()) for line in (value or "").split("\n") if line.strip()]

    def line_of(self, entry: Any) -> str:
        return entry

    def entry_of(self, line: str) -> Any:
        return line


class KeyedLinesField(LinesField):
    def line_of(self, entry: Any) -> str:
        return f"{entry['key']}: {entry['text']}"

    def entry_of(self, line: str) -> Any:
        key, colon, text = line.partition(":")
        if not colon:
            raise forms.ValidationError(f"Begin “{line}” with a column name and a colon.")
        return {"key": key.strip(), "text": text.strip()}


def settings_fields(item_type: type[BaseItem]) -> dict[str, forms.Field]:
    return {
        name: _field(info)
        for name, info in item_type.model_fields.items()
        if name not in BaseItem.model_fields
    }


def _field(info: FieldInfo) -> forms.Field:
    options: dict[str, Any] = {
        "required": info.is_required(),
        "initial": None if info.is_required() else info.default,
        "help_text": info.description or "",
    }
    kind, arguments = get_origin(info.annotation), get_args(info.annotation)
    if kind is Literal:
        return forms.ChoiceField(choices=[(v, v.capitalize()) for v in arguments], **options)
    if kind is list:
        is_keyed = isinstance(arguments[0], type) and issubclass(arguments[0], Part)
        return (KeyedLinesField if is_keyed else LinesField)(**options)
    if info.annotation is int:
        return forms.IntegerField(**options)
    return forms.CharField(widget=forms.TextInput({"class": "vLargeTextField"}), **options)
