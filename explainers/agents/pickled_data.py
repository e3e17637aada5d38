"""Read the numbers out of a pickle, importing nothing and calling nothing that it names."""

import io
import pickle
import pickletools
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALLOWED = re.compile(
    r"numpy(\.[\w.]+)?:(_reconstruct|_frombuffer|ndarray|dtype|scalar)"
    r"|numpy\.random\.[\w.]+:\w+|gym(nasium)?\.(spaces\.\w+|utils\.seeding):[\w.]+"
    r"|collections:OrderedDict|stable_baselines3\.[\w.]+:(VecNormalize|RunningMeanStd)"
)


class StandIn(dict[Any, Any]):
    """Takes the place of each object in the pickle, and keeps what that was to be made from."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[StandIn]:
        if not ALLOWED.fullmatch(f"{module}:{name}"):
            raise pickle.UnpicklingError(f"it holds {module}.{name}, which is not read")
        return type(name, (StandIn,), {})


def read_pickle(content: bytes) -> Any:
    """Plain data as it is, and a `StandIn` for each object. Damage can raise any exception."""
    for operation, number, _ in pickletools.genops(content):
        if operation.name.endswith("PUT") and number > len(content):  # type: ignore[operator]
            raise pickle.UnpicklingError("it is damaged")  # It would reserve that many objects.
    return _Reader(io.BytesIO(content)).load()


def as_array(pickled: Any) -> NDArray[Any]:
    """The array or number that a `StandIn` stands for."""
    match type(pickled).__name__:
        case "_reconstruct":
            *_, shape, dtype, is_fortran, content = pickled.state
        case "_frombuffer":
            content, dtype, shape, order = pickled.arguments
            is_fortran = order == "F"
        case "scalar":
            (dtype, content), shape, is_fortran = pickled.arguments, (), False
        case _:
            return np.array(float(pickled))
    numbers = np.frombuffer(content, dtype.state[1] + dtype.arguments[0])  # Never of objects.
    return numbers.reshape(shape, order="F" if is_fortran else "C")
