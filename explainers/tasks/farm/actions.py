"""Water by an amount, or harvest. Amounts are ordered, and a harvest is far from them all."""

from typing import Any

import numpy as np

from explainers.tasks.actions import Action, ActionName, Actions, Amounts, Choices
from explainers.tasks.farm.plant import HARVEST, MAX_WATERING_L, MIN_WATERING_L

HARVEST_VALUE = MAX_WATERING_L + 1


class WholeLitres(Choices):
    """0 to 9 give 1 to 10 litres; 10 harvests."""

    def __init__(self) -> None:
        amounts = range(int(MIN_WATERING_L), int(MAX_WATERING_L) + 1)
        names = [ActionName(f"water_{litres}", f"Water {litres} L") for litres in amounts]
        super().__init__([*names, ActionName("harvest", "Harvest")])

    def litres(self, action: Any) -> float | None:
        return _litres(action + MIN_WATERING_L)

    def distance(self, first: Action, second: Action) -> float:
        return _distance(self.litres(first), self.litres(second))


class AnyLitres(Amounts):
    """One number from 1 to 11: up to 10 it is litres, and above that it harvests."""

    def __init__(self) -> None:
        super().__init__(*np.array([[MIN_WATERING_L], [HARVEST_VALUE]], dtype=np.float32))

    def litres(self, action: Any) -> float | None:
        return _litres(action[0])

    def coerce(self, value: Any) -> Action:
        action = super().coerce(value)
        return (HARVEST_VALUE,) if self.litres(action) is HARVEST else action

    def label(self, action: Any) -> str:
        return "Harvest" if self.litres(action) is HARVEST else f"Water {action[0]:.1f} L"

    def distance(self, first: Action, second: Action) -> float:
        return _distance(self.litres(first), self.litres(second))

    def around(self, action: Any) -> Actions:
        return tuple(
            (float(value),) for value in range(int(MIN_WATERING_L), int(HARVEST_VALUE) + 1)
        )


def _litres(value: float) -> float | None:
    return HARVEST if value > MAX_WATERING_L else value


def _distance(first: float | None, second: float | None) -> float:
    if first is None or second is None:
        return float(first != second)
    return abs(first - second) / (MAX_WATERING_L - MIN_WATERING_L)
