"""The installed methods. Each is imported when it is first asked for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from explainers.core.errors import ExplainerError
from explainers.core.method import Method
from explainers.core.plugins import (
    METHOD_GROUP,
    TASK_GROUP,
    broken_plugin,
    load_plugin,
    name_clashes,
    plugins,
)


class Registry(Mapping[str, Method]):
    """The methods that work, by name."""

    def __getitem__(self, name: str) -> Method:
        if isinstance(method := _load(name), Method):
            return method
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in plugins(METHOD_GROUP) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


INSTALLED = Registry()


def find_method(name: str) -> Method:
    """The method of this name. One that is unknown or broken is refused."""
    if (method := _load(name)) is None:
        raise ExplainerError(f"There is no method {name!r}. These are: {', '.join(INSTALLED)}.")
    if isinstance(method, str):
        raise ExplainerError(method)
    return method


def broken_methods() -> dict[str, str]:
    """By name, what is wrong with each plug-in that could not be loaded."""
    loaded = {name: _load(name) for name in plugins(METHOD_GROUP)}
    return {name: problem for name, problem in loaded.items() if isinstance(problem, str)}


def plugin_problems() -> list[str]:
    """A message for each broken method, and for each method or task whose name is taken."""
    return [*broken_methods().values(), *name_clashes(METHOD_GROUP), *name_clashes(TASK_GROUP)]


@cache
def _load(name: str) -> Method | str | None:
    """The method; or what is wrong with it; or None if nothing has this name."""
    if (entry := plugins(METHOD_GROUP).get(name)) is None:
        return None
    try:
        method = load_plugin(METHOD_GROUP, name, entry.value)
    except ExplainerError as error:
        return str(error)
    try:
        if not isinstance(method, Method):
            raise ExplainerError(f"It is a {type(method).__name__}, not an explainers.Method.")
        return replace(method, name=name)
    except ExplainerError as error:
        return str(broken_plugin(METHOD_GROUP, name, str(error)))
