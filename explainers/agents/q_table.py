"""A Q-table, from a NumPy file."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.agents.interface import Agent, Scores
from explainers.core.errors import ExplainerError


class TableAgent(Agent):
    """Takes the first action of highest value. `table` is (states, actions), or has an axis for
    each part of the observation. `starts` are the lowest observation and the lowest action."""

    abilities = frozenset(["values"])

    def __init__(self, name: str, table: NDArray[Any], starts: tuple[Any, int] = (0, 0)) -> None:
        self.name, self.table, self._starts = name, table, starts

    def act(self, observations: Sequence[Any]) -> Any:
        return self.values(observations).argmax(axis=1) + self._starts[1]

    def values(self, observations: Sequence[Any]) -> Scores:
        states = np.array(observations, int).reshape(len(observations), -1) - self._starts[0]
        if states.shape[1] != self.table.ndim - 1:
            raise ExplainerError(
                f"To find a state's row in {self.name}, give `load_agent` the task."
            )
        return self.table[tuple(states.T)]

    def digest(self) -> str:
        return hashlib.sha256(self.table.astype("<f8").tobytes()).hexdigest()

    def for_spaces(self, observations: Any, actions: Any, task_name: str) -> Agent:
        from gymnasium.spaces import Discrete, MultiDiscrete, Tuple

        is_several = isinstance(observations, Tuple | MultiDiscrete)
        parts: Any = list(observations) if is_several else [observations]
        if not all(isinstance(part, Discrete) for part in (*parts, actions)):
            raise ExplainerError(
                f"A Q-table needs discrete observations and actions, but {task_name} has "
                f"{observations} and {actions}. Look the state up in a function of yours, and give "
                "that as package.module:name."
            )
        shape = (*(int(part.n) for part in parts), int(actions.n))
        rows = (math.prod(shape[:-1]), shape[-1])
        if self.table.shape not in (shape, rows):
            raise ExplainerError(
                f"The Q-table {self.name} has the shape {self.table.shape}, but {task_name} needs "
                f"{' or '.join(map(str, dict.fromkeys((rows, shape))))}: a row for each state, and "
                "a column for each action."
            )
        starts = [part.start for part in parts], int(actions.start)
        return TableAgent(self.name, self.table.reshape(shape), starts)


def read_q_table(path: Path, name: str) -> TableAgent:
    try:  # Mapped first, so that a header cannot claim more memory than the file has.
        table = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # The header is Python syntax, and fails in many ways.
        raise ExplainerError(
            f"{path} is not an array of numbers from numpy.save ({str(error)[:200]}). A dictionary "
            "would have to be unpickled: save an array with a row for each state."
        ) from error
    if table.dtype.kind not in "fiu" or table.ndim < 2 or not np.isfinite(table).all():
        raise ExplainerError(
            f"{path} holds {table.dtype} in the shape {table.shape}. A Q-table has finite numbers: "
            "a row for each state, and a column for each action."
        )
    return TableAgent(name, np.array(table, float))
