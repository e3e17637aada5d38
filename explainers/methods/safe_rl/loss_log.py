"""Training losses, summed where they were computed and read back many steps at a time."""

import math
from collections import Counter
from collections.abc import Mapping

from torch import Tensor

from explainers.core.errors import ExplainerError


class LossLog:
    """A loss that is not finite spoils its sum, so none is missed between two readings."""

    def __init__(self) -> None:
        self._sums: dict[str, Tensor | float] = {}
        self._counts = Counter[str]()

    def add(self, losses: Mapping[str, Tensor | float]) -> None:
        for name, loss in losses.items():
            value = loss.detach() if isinstance(loss, Tensor) else loss
            self._sums[name] = self._sums.get(name, 0.0) + value
        self._counts.update(losses.keys())

    def read(self, step: int) -> dict[str, float]:
        """The mean of each loss since the last reading. Raises if one is not finite."""
        means = {name: float(total) / self._counts[name] for name, total in self._sums.items()}
        self._sums.clear()
        self._counts.clear()
        if diverged := [name for name, mean in means.items() if not math.isfinite(mean)]:
            raise ExplainerError(
                f"Training diverged by step {step:,}: the {diverged[0]} loss is not a number. "
                "Try a lower --learning-rate, in another folder."
            )
        return means
