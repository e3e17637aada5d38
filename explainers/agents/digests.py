"""Hash an agent that is a Python object, with the user's code and data that it reaches."""

import hashlib
import inspect
import io
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from explainers.core.provenance import UNKNOWN, code_digest

INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")
CLASS_BOOKKEEPING = re.compile(
    r"__(dict|weakref|slotnames|signature)__|_abc_|__pydantic_(?!fields__)"
)


def content_digest(agent: Any, *, as_released: bool = True) -> str:
    """The same in every process. What cannot be pickled gets a new digest each time.

    `as_released` keeps the digest that release 0.1.0 gave a plain function.
    """
    content = io.BytesIO()
    describer = _Describer(content, agent)
    try:
        describer.dump(agent)
    except Exception:  # Locks, files and native handles each refuse in their own way.
        return UNKNOWN + secrets.token_hex(16)
    # Run folders hold `code_digest`, so it is used wherever it tells agents apart.
    is_plain = as_released and describer.is_plain
    return code_digest(agent) if is_plain else hashlib.sha256(content.getvalue()).hexdigest()


class _Describer(cloudpickle.Pickler):
    """Writes a pickle that is only ever hashed.

    An ordinary pickle has just the name of importable code, whatever weights its module holds,
    and has a tensor's address in memory and a random number for a local class.
    """

    def __init__(self, file: io.BytesIO, root: Any) -> None:
        super().__init__(file)
        self._root, self.is_plain = root, True

    def reducer_override(self, part: Any) -> Any:
        state = self._state(part)
        if state is None:
            return super().reducer_override(part)
        self.is_plain &= isinstance(part, FunctionType) and (
            part is self._root or part.__module__ == "__main__" or "<" in part.__qualname__
        )
        return list, (), state  # A state is written after its object, so it may refer back to it.

    def _state(self, part: Any) -> Any:
        if torch := sys.modules.get("torch"):
            if isinstance(part, torch.Tensor):
                return [part.detach().cpu().double().numpy()]
            if isinstance(part, torch.optim.Optimizer | torch.distributions.Distribution):
                return []  # Left by training, and by the last observation.
        if not (isinstance(part, ModuleType | type | FunctionType) and _is_the_users(part)):
            return None
        if isinstance(part, ModuleType):
            return [item for item in vars(part).items() if not item[0].startswith("__")]
        if isinstance(part, type):
            own = [item for item in vars(part).items() if not CLASS_BOOKKEEPING.match(item[0])]
            return [part.__bases__, own]
        codes = list(_codes(part.__code__))
        names = sorted({name for code in codes for name in code[1]} & part.__globals__.keys())
        used = [part.__globals__[name] for name in names]
        if part.__module__ != "__main__" and "<" not in part.__qualname__:
            self.is_plain &= all(inspect.ismodule(one) for one in used) and not vars(part)
        return [codes, used, part.__closure__, part.__defaults__, part.__kwdefaults__, vars(part)]


def _is_the_users(code: Any) -> bool:
    """Whether it is neither Python's, nor ours, nor an installed package's."""
    name = code.__name__ if isinstance(code, ModuleType) else code.__module__ or ""
    if name.partition(".")[0] in ("explainers", *sys.stdlib_module_names):
        return False
    with suppress(KeyError, AttributeError, TypeError):
        return not INSTALLED.search(sys.modules[name].__file__)  # type: ignore[arg-type]
    return name == "__main__" or (name not in sys.modules and not isinstance(code, ModuleType))


def _codes(code: CodeType) -> Iterator[tuple[Any, ...]]:
    """Of a function and of those inside it: instructions, names and constants, without paths."""
    constants = [one for one in code.co_consts if not isinstance(one, CodeType)]
    ordered = [sorted(map(repr, one)) if type(one) is frozenset else one for one in constants]
    yield code.co_code, code.co_names, ordered
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)
