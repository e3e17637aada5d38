"""An agent that is the user's own Python object, given itself or as `package.module:name`."""

import re
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from explainers.agents.interface import Agent, FunctionAgent, as_agent
from explainers.agents.normalizing import read_normalizer
from explainers.agents.wrapped import wrapped
from explainers.core.errors import ExplainerError

IMPORT_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


class ImportedFunction(FunctionAgent):
    """A worker imports it for itself, so it may hold what cannot be pickled."""

    def __init__(self, import_name: str, folder: str) -> None:
        super().__init__(_import(import_name, folder))
        self._source = import_name, folder

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._source


def is_import_name(given: Any) -> bool:
    return isinstance(given, str) and bool(IMPORT_NAME.fullmatch(given))


def from_python(given: Any, normalizer: str | Path | None, as_module: bool = False) -> Agent:
    """Of an `Agent`, a function, a Stable-Baselines3 model, or the import name of one."""
    found = _import(given, str(Path.cwd())) if is_import_name(given) else given
    if hasattr(found, "predict") and hasattr(found, "get_vec_normalize_env"):
        from explainers.agents.sb3_model import from_model

        return from_model(found, normalizer, as_module)
    if isinstance(found, type) or not callable(found):
        raise ExplainerError(
            "An agent is a function from observation to action, a Stable-Baselines3 model, or "
            f"the name of a file or folder, not {repr(found)[:200]}."
        )
    is_imported = found is not given and not isinstance(found, Agent)
    agent = ImportedFunction(given, str(Path.cwd())) if is_imported else as_agent(found)
    return agent if normalizer is None else wrapped(agent, read_normalizer(normalizer))


def _import(import_name: str, folder: str) -> Any:
    if folder not in sys.path:
        sys.path.insert(0, folder)  # As `python -m` has it, and an installed command does not.
    try:
        return resolve_name(import_name.replace(".py:", ":"))
    except Exception as error:  # The module is the user's, and may raise anything.
        raise ExplainerError(
            f"The agent {import_name} cannot be imported: {type(error).__name__}: {error}"
        ) from error
