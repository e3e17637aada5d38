"""A unit's result on disk: a pickle that may hold data only, and no function to call."""

import gzip
import pickle
from dataclasses import is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from explainers.core.errors import ExplainerError
from explainers.core.files import replacing

PLAIN_DATA = {
    "builtins": {"bytearray", "complex", "frozenset", "range", "set", "slice"},
    "collections": {"Counter", "OrderedDict", "deque"},
    "numpy": {"dtype", "ndarray", "scalar", "_frombuffer", "_reconstruct"},
}
RULE = (
    "A function given to `run.map` may return numbers, text, arrays, and containers or dataclasses"
)


def save_result(path: Path, result: Any) -> None:
    try:
        content = pickle.dumps(result, protocol=5)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise ExplainerError(f"{RULE} of these. {error}") from error
    with replacing(path) as partial:
        partial.write_bytes(gzip.compress(content, compresslevel=1))


def load_result(path: Path) -> Any:
    try:
        with gzip.open(path) as file:
            return _DataReader(file).load()
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise ExplainerError(f"The saved work {path} is damaged. Delete it: {error}") from error


class _DataReader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        is_record = isinstance(found, type) and (
            is_dataclass(found) or issubclass(found, tuple | Enum | BaseModel)
        )
        if is_record or name in PLAIN_DATA.get(module.partition(".")[0], ()):
            return found
        raise ExplainerError(f"{RULE} of these, not {module}.{name}. A moment is no such data.")
