"""A form's field for a command's option. One that could name a place on the server gets none."""

import re
from argparse import Action, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from explainers.app.guards import check_env_config, check_task_name
from explainers.app.options import Setting
from explainers.core.errors import ExplainerError
from explainers.core.files import MAX_CONFIG_BYTES, parse_config
from explainers.core.words_file import parse_words
from explainers.tasks import TASKS
from explainers.tasks.failure_rules import read_rule
from explainers.tasks.pixels import PIXEL_TASKS

MAX_FONT_BYTES = 50_000_000
FONT_STARTS = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf")
# A run always renders, and how many processes it may take is up to whoever runs the server.
NOT_OFFERED = {"no_render", "workers", "print_words"}
WORDING = {
    "training": ("Training scenarios", "Each is chosen so that the answers are in balance."),
    "testing": (
        "Test scenarios",
        "Leave both numbers empty to keep whatever is found, and pick in the gallery.",
    ),
    "minutes": ("Minutes", "Train for this long, and not for a number of steps."),
    "env_config": ("Environment settings", "YAML or JSON, such as lanes_count: 4"),
}


class ReadField(forms.CharField):
    """Text, which a function turns into the option's value. Empty is None."""

    def __init__(self, read: Callable[[str], Any], **details: Any) -> None:
        details.setdefault("widget", forms.TextInput({"class": "vTextField"}))
        super().__init__(**details)
        self._read = read

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return self._read(text) if text else None
        except ArgumentTypeError as error:
            raise forms.ValidationError(f"It {error}.") from error
        except ExplainerError as error:
            raise forms.ValidationError(str(error)) from error
        except ValueError as error:
            raise forms.ValidationError("Enter a whole number, with digits only.") from error


def field_for(option: Action) -> forms.Field | None:
    name, kind = option.dest, option.type
    label, text = WORDING.get(name, (name.replace("_", " ").capitalize(), option.help or ""))
    details: Any = {"required": False, "label": label, "help_text": text[:1].upper() + text[1:]}
    if name in NOT_OFFERED:
        return None
    if name == "env_config":
        return env_config_field(**details)
    if option.choices:
        return _choice_field(option, details)
    if option.nargs == 0:
        return forms.BooleanField(**details)
    if kind is Path:
        return forms.FileField(validators=[FILES[name]], **details) if name in FILES else None
    if name in TEXTS:
        return ReadField(TEXTS[name], initial=option.default, **details)
    if isinstance(kind, Setting) and option.nargs == "+":
        details["help_text"] += ". Use commas."
        return ReadField(lambda text: kind.read(re.findall(r"[^,;\s]+", text)), **details)
    if isinstance(kind, Setting):
        is_free_text = kind.model.model_fields[name].annotation is str
        return None if is_free_text else ReadField(kind.read, **details)
    return ReadField(kind, initial=option.default, **details) if callable(kind) else None


def env_config_field(**details: Any) -> ReadField:
    box = forms.Textarea({"rows": 3, "class": "vLargeTextField"})
    return ReadField(_env_config, max_length=MAX_CONFIG_BYTES // 10, widget=box, **details)


def read_task(text: str) -> str:
    check_task_name(text)
    return text.lower() if text.lower() in TASKS | PIXEL_TASKS else text


def _choice_field(option: Action, details: dict[str, Any]) -> forms.Field:
    choices = [(choice, choice) for choice in option.choices or ()]
    if option.nargs == "+":
        boxes = forms.CheckboxSelectMultiple({"class": "several"})
        return forms.MultipleChoiceField(choices=choices, widget=boxes, **details)
    return forms.ChoiceField(choices=[("", "default"), *choices], initial=option.default, **details)


def _env_config(text: str) -> dict[str, Any]:
    config = parse_config(text.encode(), "This")
    check_env_config(config)
    return config


def _failure(text: str) -> str:
    return read_rule(text).name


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


def _check_font(file: "UploadedFile[bytes]") -> None:
    """Only the job opens it as a font."""
    _check_size(file, MAX_FONT_BYTES)
    if not next(iter(file.chunks())).startswith(FONT_STARTS):
        raise forms.ValidationError(f"{file.name} is not a TrueType or OpenType font.")


def _check_size(file: "UploadedFile[bytes]", limit: int) -> None:
    if (file.size or 0) > limit:
        raise forms.ValidationError(f"{file.name} is over the limit of {limit:,} bytes.")


TEXTS: dict[str, Callable[[str], str]] = {"task": read_task, "failure": _failure, "device": _device}
FILES = {"words": _check_words, "font": _check_font}
