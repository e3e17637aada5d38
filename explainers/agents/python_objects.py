"""An agent that is the user's own Python object, given itself or as `package.module:name`."""

from pathlib import Path
from typing import Any

from explainers.agents.interface import Agent, FunctionAgent, as_agent
from explainers.agents.normalizing import read_normalizer
from explainers.agents.wrapped import wrapped
from explainers.core.errors import ExplainerError
from explainers.core.imports import import_own, is_import_name


class ImportedFunction(FunctionAgent):
    """A worker imports it for itself, so it may hold what cannot be pickled."""

    def __init__(self, import_name: str, folder: str) -> None:
        super().__init__(import_own(import_name, folder, "agent"))
        self._source = import_name, folder

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._source


def from_python(given: Any, normalizer: str | Path | None, as_module: bool = False) -> Agent:
    """Of an `Agent`, a function, a Stable-Baselines3 model, or the import name of one."""
    found = import_own(given, str(Path.cwd()), "agent") if is_import_name(given) else given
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
