"""A form's field for an option. One that could name code or a place on the server gets none."""

import json
import re
from collections.abc import Callable
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from explainers.app.guards import check_description, check_env_config, check_task_name
from explainers.app.options import Option
from explainers.core.errors import ExplainerError
from explainers.core.files import MAX_CONFIG_BYTES, parse_config
from explainers.core.words import capitalised
from explainers.core.words_file import parse_words
from explainers.tasks import TASKS
from explainers.tasks.description import read_description
from explainers.tasks.failure_rules import read_rule
from explainers.tasks.pixels import PIXEL_TASKS
from studyplatform.stimuli.limits import MAX_FILE_BYTES

MAX_FONT_BYTES = 50_000_000
MAX_CHARACTERS, MAX_ON_ONE_LINE = MAX_CONFIG_BYTES // 10, 200
FONT_STARTS = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf")


class ReadField(forms.CharField):
    """Text, which a function turns into the option's value. Empty is None."""

    def __init__(self, read: Callable[[str], Any], **details: Any) -> None:
        details.setdefault("widget", forms.TextInput({"class": "vTextField"}))
        super().__init__(max_length=MAX_CHARACTERS, **details)
        self._read = read

    def prepare_value(self, value: Any) -> Any:
        """Earlier work's value, as it would be typed."""
        if isinstance(value, list) and all(re.fullmatch(r"[\w.+-]+", str(own)) for own in value):
            is_one_line = isinstance(self.widget, forms.TextInput)
            return ", ".join(map(str, value)) if is_one_line else json.dumps(value)
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value

    def clean(self, value: Any) -> Any:
        text = super().clean(value).replace("\r\n", "\n")
        try:
            return self._read(text) if text else None
        except ExplainerError as error:
            raise forms.ValidationError(str(error)) from error


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """Several files, as a list."""

    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> Any:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data] if data else clean_one(None, initial)


def field_for(option: Option) -> forms.Field:
    hints = {"structure": "In YAML or JSON.", "text": "Use commas." if option.is_list else ""}
    hint = "Upload the folder as a zip." if option.wants_folder else hints.get(option.shape, "")
    text = ". ".join(filter(None, [capitalised(option.help.rstrip(".")), hint]))
    details: Any = {"required": option.is_required, "label": option.label, "help_text": text}
    if option.in_admin == "config":
        return env_config_field()
    if option.shape == "switch":
        return forms.BooleanField(initial=option.default, **details)
    if option.shape == "file":
        checks = [FILE_CHECKS.get(str(option.in_admin), _check_size)]
        return (FilesField if option.is_list else forms.FileField)(validators=checks, **details)
    if option.shape == "choice":
        return _choice_field(option, details)
    if option.shape == "structure" or _is_long_text(option):
        details["widget"] = _text_area()
    return ReadField(TEXT_READERS.get(str(option.in_admin), option.parse), **details)


def env_config_field(**details: Any) -> ReadField:
    usual = {"label": "Environment settings", "help_text": "YAML or JSON, such as lanes_count: 4"}
    return ReadField(_env_config, **{"required": False, "widget": _text_area(), **usual, **details})


def title_field(**details: Any) -> forms.CharField:
    box = forms.TextInput({"class": "vTextField"})
    return forms.CharField(label="Name", max_length=100, widget=box, **details)


def read_task(text: str) -> str:
    check_task_name(text)
    return text.lower() if text.lower() in TASKS | PIXEL_TASKS else text


def _text_area() -> forms.Textarea:
    return forms.Textarea({"rows": 3, "class": "vLargeTextField"})


def _is_long_text(option: Option) -> bool:
    limits = (getattr(constraint, "max_length", None) or 0 for constraint in option.field.metadata)
    is_long = max(limits, default=0) > MAX_ON_ONE_LINE or "\n" in str(option.default)
    return is_long and not option.is_list


def _choice_field(option: Option, details: dict[str, Any]) -> forms.Field:
    details |= {"coerce": option.choices.get, "empty_value": None}
    choices = [(choice, choice) for choice in option.choices]
    if option.is_list:
        boxes = forms.CheckboxSelectMultiple({"class": "several"})
        return forms.TypedMultipleChoiceField(choices=choices, widget=boxes, **details)
    unchosen = "choose one" if option.is_required else "default"
    return forms.TypedChoiceField(choices=[("", unchosen), *choices], **details)


def _env_config(text: str) -> dict[str, Any] | None:
    config = parse_config(text.encode(), "This")
    check_env_config(config)
    return config or None


def _failure(text: str) -> str:
    if (rule := read_rule(text)).is_imported:
        raise ExplainerError("A function of your own can be given only on the command line.")
    return rule.name


def _device(text: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,2})?", text):
        raise ExplainerError("Give auto, cpu, cuda, cuda:N or mps.")
    return text


def _check_words(file: "UploadedFile[bytes]") -> None:
    _check_size(file, MAX_CONFIG_BYTES)
    try:
        parse_words(b"".join(file.chunks()), file.name or "")
    except ExplainerError as error:
        raise forms.ValidationError(str(error)) from error


def _check_description(file: "UploadedFile[bytes]") -> None:
    _check_size(file, MAX_CONFIG_BYTES)
    try:
        check_description(read_description(parse_config(b"".join(file.chunks()), file.name or "")))
    except ExplainerError as error:
        raise forms.ValidationError(str(error)) from error


def _check_font(file: "UploadedFile[bytes]") -> None:
    """Only the job opens it as a font."""
    _check_size(file, MAX_FONT_BYTES)
    if not next(iter(file.chunks())).startswith(FONT_STARTS):
        raise forms.ValidationError(f"{file.name} is not a TrueType or OpenType font.")


def _check_size(file: "UploadedFile[bytes]", limit: int = MAX_FILE_BYTES) -> None:
    if (file.size or 0) > limit:
        raise forms.ValidationError(f"{file.name} is over the limit of {limit:,} bytes.")


TEXT_READERS: dict[str, Callable[[str], Any]] = {
    "task": read_task,
    "failure": _failure,
    "device": _device,
}
FILE_CHECKS: dict[str, Callable[[Any], None]] = {
    "words": _check_words,
    "font": _check_font,
    "description": _check_description,
}
