"""Find and load what installed packages offer through entry points, ours among them."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any

from explainers.core.errors import ExplainerError

METHOD_GROUP, TASK_GROUP = "studyplatform.methods", "studyplatform.tasks"
OUR_PACKAGE = "xrl-study-platform"


@cache
def _offered(group: str) -> list[EntryPoint]:
    """Ours come first, so that no other package can take one of their names."""
    found = sorted(entry_points(group=group), key=lambda one: package_of(one) != OUR_PACKAGE)
    if not found or package_of(found[0]) != OUR_PACKAGE:
        raise ExplainerError(
            f"The installed {OUR_PACKAGE} is older than its source, and lists no {group}. "
            "Install it again: python bootstrap.py install"
        )
    return found


def plugins(group: str) -> dict[str, EntryPoint]:
    """The group's entry points by name. Of two with one name, the first stands."""
    found: dict[str, EntryPoint] = {}
    for one in _offered(group):
        found.setdefault(one.name, one)
    return found


def name_clashes(group: str) -> list[str]:
    """A message for each entry point whose name another has taken."""
    kept = plugins(group)
    return [
        f"The plug-in {one.name} of the package {package_of(one)} is left out: "
        f"{package_of(kept[one.name])} has one of that name."
        for one in _offered(group)
        if kept[one.name] is not one
    ]


def load_plugin(group: str, name: str, target: str) -> Any:
    """Import `target`, which is `module:attribute`. A failure is refused in the plug-in's name."""
    try:
        return resolve_name(target)
    except (Exception, SystemExit) as error:  # Importing runs the plug-in's own code.
        raise broken_plugin(group, name, f"{type(error).__name__}: {error}") from error


def broken_plugin(group: str, name: str, cause: str) -> ExplainerError:
    entry = plugins(group).get(name)
    origin = f" of the package {package_of(entry)} ({entry.value})" if entry else ""
    return ExplainerError(f"The plug-in {name}{origin} is broken. {cause}")


def package_of(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module
