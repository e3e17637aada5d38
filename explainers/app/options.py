"""A field of a settings model, as its flag, its form field and its API option all see it."""

import inspect
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from enum import Enum
from functools import cached_property
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import (
    BaseModel,
    ConfigDict,
    ImportString,
    Secret,
    SecretBytes,
    SecretStr,
    TypeAdapter,
)
from pydantic.fields import FieldInfo
from pydantic.types import PathType
from pydantic_core import to_jsonable_python

from explainers.core.errors import SettingError
from explainers.core.files import parse_value

Options = dict[str, Any]
"""Values by the names of their options."""
OptionError = SettingError  # Its name in release 0.1.0, which methods written for that raise.

Shape = Literal["switch", "choice", "file", "text", "structure"]
"""How a value, or each value of a list, is given. A structure is written in YAML or JSON."""
FINITE = ConfigDict(allow_inf_nan=False)
NOT_FROM_A_BROWSER = (ImportString, Secret, SecretBytes, SecretStr, PurePath, type, Callable)


@dataclass(frozen=True)
class Option:
    name: str
    field: FieldInfo

    @property
    def label(self) -> str:
        return self.field.title or self.name.replace("_", " ").capitalize()

    @property
    def is_required(self) -> bool:
        return self.field.is_required()

    @property
    def help(self) -> str:
        default, text = self.default, self.field.description or ""
        if default in (None, "", [], {}) or self.shape == "switch":
            return text
        return f"{text} (default: {default})".strip()

    @property
    def default(self) -> Any:
        """As plain data. None if it has none, or if a function works it out."""
        is_shown = not (self.is_required or self.field.default_factory)
        return _plain(self.field.default) if is_shown else None

    @cached_property
    def is_list(self) -> bool:
        """Whether it takes several simple values, one after another."""
        [kind, *others] = _alternatives(self.field.annotation)
        entries = [own for entry in get_args(kind) for own in _alternatives(entry)]
        return not others and _is_a(kind, Sequence | Set) and all(map(_is_simple, entries))

    @cached_property
    def choices(self) -> dict[str, Any]:
        """Each value by the text that stands for it; empty if other values are allowed too."""
        if listed := self._extra.get("choices"):
            return {name: name for name in listed}
        values: list[Any] = []
        for kind in self._kinds:
            if get_origin(kind) is Literal or _is_a(kind, Enum) or kind is bool:
                values += (True, False) if kind is bool else get_args(kind) or kind
            else:
                return {}
        return {_as_text(own): own for own in map(_plain, values) if own is not None}

    @cached_property
    def shape(self) -> Shape:
        if self.field.annotation is bool and not self.is_required:
            return "switch"
        if self.choices:
            return "choice"
        if any(_is_a(kind, PurePath) for kind in self._kinds):
            return "file"
        return "text" if all(map(_is_simple, self._kinds)) else "structure"

    @property
    def wants_folder(self) -> bool:
        return PathType("dir") in self._parts

    @property
    def in_admin(self) -> bool | str:
        """Whether a browser or the API may give it; or the name of its own kind of form field.

        They may give nothing that names code or a place on the server, and no secret, since a
        run's options are stored and shown. A file is uploaded.
        """
        if "admin" in self._extra:
            return self._extra["admin"]
        if self.shape == "file":
            return PathType("new") not in self._parts
        kinds = (get_origin(part) or part for part in self._parts)
        return not any(
            type(kind) is ImportString
            or (isinstance(kind, type) and issubclass(kind, NOT_FROM_A_BROWSER))  # type: ignore[arg-type]
            for kind in kinds
        )

    def parse(self, typed: Any) -> Any:
        """From typed text, or a list of texts, to plain data for the settings' model to check."""
        if self.shape == "structure":
            return parse_value(typed.encode(), self.label) if isinstance(typed, str) else typed
        if not self.is_list:
            return self._parse_one(typed)
        if isinstance(typed, str) and typed.startswith("["):
            typed = parse_value(typed.encode(), self.label)
        elif isinstance(typed, str):
            between = r"[,;\s]+" if {int, float} & {*self._kinds} else r"\s*[,\n]\s*"
            typed = [*filter(None, re.split(between, typed))]
        return [*map(self._parse_one, typed)] if isinstance(typed, list) else typed

    def as_chosen(self, value: Any) -> Any:
        """A value as its form field holds it: the text of its choice, if it is one."""
        if self.shape != "choice":
            return value
        return [*map(_as_text, value)] if isinstance(value, list) else _as_text(value)

    def _parse_one(self, typed: Any) -> Any:
        if isinstance(typed, str) and self.choices:
            return self.choices.get(typed, typed)
        if isinstance(typed, str) and self._kinds in ([int], [float]):
            with suppress(ValueError):
                return TypeAdapter(self._kinds[0], config=FINITE).validate_python(typed)
        return typed

    @cached_property
    def _kinds(self) -> list[Any]:
        """The types that a value, or an entry of a list, may have."""
        kinds = _alternatives(self.field.annotation)
        if self.is_list:
            kinds = [own for entry in get_args(kinds[0]) or [str] for own in _alternatives(entry)]
        return list(dict.fromkeys(kinds))

    @cached_property
    def _parts(self) -> list[Any]:
        return [*self.field.metadata, *_parts_of(self.field.annotation, set())]

    @property
    def _extra(self) -> Mapping[str, Any]:
        return extra if isinstance(extra := self.field.json_schema_extra, dict) else {}


def options_of(*models: type[BaseModel]) -> dict[str, Option]:
    return {name: Option(name, own) for one in models for name, own in one.model_fields.items()}


def _alternatives(kind: Any) -> list[Any]:
    """The members of a union without their constraints, and without None or a tuple's `...`."""
    if get_origin(kind) is Annotated:
        return _alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [own for member in get_args(kind) for own in _alternatives(member)]
    return [] if kind in (NoneType, ...) else [kind]


def _is_a(kind: Any, base: Any) -> bool:
    kind = get_origin(kind) or kind
    return isinstance(kind, type) and kind not in (str, bytes) and issubclass(kind, base)


def _is_simple(kind: Any) -> bool:
    is_record = _is_a(kind, BaseModel) or is_dataclass(kind)
    return not (kind is Any or is_record or _is_a(kind, Sequence | Set | Mapping))


def _parts_of(kind: Any, seen: set[type]) -> Iterator[Any]:
    """Every type and constraint within an annotation, however deep."""
    yield kind
    inner: list[Any] = [*get_args(kind), *getattr(kind, "__constraints__", ())]
    inner += [getattr(kind, name) for name in ("__value__", "__supertype__") if hasattr(kind, name)]
    if inspect.isclass(kind) and not get_origin(kind) and kind not in seen:
        seen.add(kind)
        if issubclass(kind, BaseModel):
            inner += [own.rebuild_annotation() for own in kind.model_fields.values()]
        elif is_dataclass(kind) or issubclass(kind, dict | tuple):
            inner += get_type_hints(kind, include_extras=True).values()
    for part in inner:
        yield from _parts_of(part, seen)


def _as_text(choice: Any) -> str:
    return str(choice).lower() if isinstance(choice, bool) else str(choice)


def _plain(value: Any) -> Any:
    plain = to_jsonable_python(value, fallback=str)
    return json.loads(json.dumps(plain), parse_constant=str)  # JSON has no Infinity.
