"""The paper's baselines. Each picks one step by the agent's Q-values.

HIGHLIGHTS is from Amir and Amir (2018), the others from Sequeira and Gervasio (2020).
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import ge, le
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, softmax

from explainers.agents.interface import as_agent
from explainers.core.errors import ExplainerError
from explainers.tasks.futures import Branch

QValues = Callable[[Any], NDArray[np.float64]]
Picker = Callable[[QValues, Sequence[Branch]], int | None]
"""Given the state before each action, the index of the important one, if there is one."""


def q_values_of(agent: Any) -> QValues:
    agent = as_agent(agent)
    if "values" not in agent.abilities:
        raise ExplainerError(
            "The baselines read an agent's Q-values, and this agent has none. Use a DQN, or give "
            "your function a `q_values` attribute: a function from observation to values."
        )
    return lambda observation: agent.values([observation])[0]


def _highlights(q_values: QValues, states: Sequence[Branch]) -> int:
    return int(np.argmax([np.ptp(q_values(state.moment.observation)) for state in states]))


def _by_entropy(pick: Callable[[Any], Any], q_values: QValues, states: Sequence[Branch]) -> int:
    return int(pick([entr(softmax(q_values(state.moment.observation))).sum() for state in states]))


def _local_extreme(
    compare: Callable[[float, float], bool], q_values: QValues, states: Sequence[Branch]
) -> int | None:
    def value(branch: Branch) -> float:
        return float(np.mean(q_values(branch.moment.observation)))

    for step, state in enumerate(states):
        successors = map(state.after, state.meter.task.actions.all or ())
        if all(compare(value(state), value(successor)) for successor in successors):
            return step
    return None


BASELINES: dict[str, Picker] = {
    "highlights": _highlights,
    "certain": partial(_by_entropy, np.argmin),
    "uncertain": partial(_by_entropy, np.argmax),
    "local_min": partial(_local_extreme, le),
    "local_max": partial(_local_extreme, ge),
}
