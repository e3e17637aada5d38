"""The user's own code, named as `package.module:name`."""

import re
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from explainers.core.errors import ExplainerError

IMPORT_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def is_import_name(given: Any) -> bool:
    return isinstance(given, str) and bool(IMPORT_NAME.fullmatch(given))


def import_own(import_name: str, folder: str, what: str) -> Any:
    """From an installed package or from `folder`. `what` is its name in a refusal."""
    if folder not in sys.path:
        sys.path.insert(0, folder)  # As `python -m` has it, and an installed command does not.
    try:
        return resolve_name(import_name.replace(".py:", ":"))
    except Exception as error:  # The module is the user's, and may raise anything.
        raise ExplainerError(
            f"The {what} {import_name} cannot be imported: {type(error).__name__}: {error}"
        ) from error


@dataclass
class OwnFunction:
    """A function that each process imports for itself, when it is first called."""

    import_name: str
    folder: str = field(default_factory=lambda: str(Path.cwd()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.import_name, self.folder)

    @cached_property
    def function(self) -> Any:
        return import_own(self.import_name, self.folder, "function")

    def __call__(self, *arguments: Any) -> Any:
        function = self.function
        try:
            return function(*arguments)
        except Exception as error:  # It is the user's, and may raise anything.
            raise ExplainerError(
                f"The function {self.import_name} raises {type(error).__name__}: {error}"
            ) from error
