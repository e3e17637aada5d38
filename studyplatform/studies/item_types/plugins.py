"""Load the item types that installed packages offer as entry points, ours among them."""

import re
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Literal

from django.core.exceptions import ImproperlyConfigured

from studyplatform.studies.fields import KEY_PATTERN, KEY_RULE
from studyplatform.studies.item_types.base import BaseItem

GROUP, OUR_PACKAGE = "studyplatform.item_types", "xrl-study-platform"
LONGEST_NAME = 30


@dataclass
class Plugins:
    types: dict[str, type[BaseItem]] = field(default_factory=dict)
    problems: list[tuple[str, str]] = field(default_factory=list)
    """For each that is left out: its name, and a sentence that says why, with no full stop."""


def load_plugins() -> Plugins:
    """Ours come first, so that no other package can take one of their names."""
    offered = [(_package_of(entry), entry) for entry in entry_points(group=GROUP)]
    ours = {entry.name: entry.load() for package, entry in offered if package == OUR_PACKAGE}
    if not ours:
        raise ImproperlyConfigured(
            f"The installed {OUR_PACKAGE} is older than its source, and lists no item types. "
            "Install it again: python bootstrap.py install"
        )
    found = Plugins(ours)
    for package, entry in sorted(offered, key=lambda one: (one[1].name, one[0])):
        if package == OUR_PACKAGE:
            continue
        try:
            found.types[entry.name] = _checked(entry, found.types)
        except (Exception, SystemExit) as error:  # Importing it runs another's code.
            cause = str(error) if isinstance(error, _Unfit) else f"{type(error).__name__}: {error}"
            what = f"the item type {entry.name} of the package {package} is left out"
            found.problems.append((entry.name, f"{what}: {cause.splitlines()[0].rstrip('. ')}"))
    return found


class _Unfit(Exception):
    """An entry point breaks one of the rules for an item type."""


def _checked(entry: EntryPoint, taken: dict[str, type[BaseItem]]) -> type[BaseItem]:
    """Its class, unless that would break the pages and the schema that all types share."""
    name = entry.name
    if name in taken:
        raise _Unfit("another package has one of that name")
    if not re.match(KEY_PATTERN, name) or len(name) > LONGEST_NAME:
        raise _Unfit(f"its name will not do. {KEY_RULE} Use {LONGEST_NAME} characters at most")
    item_type = entry.load()
    if not (isinstance(item_type, type) and issubclass(item_type, BaseItem)):
        raise _Unfit(f"{entry.value} is not a subclass of BaseItem")
    item_type.model_json_schema()
    if item_type.model_fields["type"].annotation != Literal[name]:
        raise _Unfit(f'it needs the field type: Literal["{name}"]')
    if not isinstance(getattr(item_type, "label", None), str):
        raise _Unfit("it needs a label, which is its name in admin")
    return item_type


def _package_of(entry: EntryPoint) -> str:
    assert entry.dist is not None
    return entry.dist.name
