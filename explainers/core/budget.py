"""How much training is allowed, in steps and in minutes, and how much has been used."""

import time
from dataclasses import dataclass


@dataclass
class Budget:
    """It is spent when either limit is reached. Only one in steps alone repeats exactly."""

    max_steps: int | None
    max_minutes: float | None
    steps: int = 0
    minutes: float = 0.0
    processor_minutes: float = 0.0
    """Summed over threads. On a busy machine it says more than `minutes` does."""
    _clocks: tuple[float, float] = (0.0, 0.0)

    def start(self) -> None:
        self._clocks = _now()

    def spend(self, steps: int) -> None:
        before, self._clocks = self._clocks, _now()
        self.steps += steps
        self.minutes += self._clocks[0] - before[0]
        self.processor_minutes += self._clocks[1] - before[1]

    @property
    def share(self) -> float:
        """Of the budget that has been used, from 0 to 1."""
        used = ((self.steps, self.max_steps), (self.minutes, self.max_minutes))
        return min(max(amount / limit for amount, limit in used if limit), 1.0)

    def used(self) -> dict[str, float]:
        return {
            "steps_done": self.steps,
            "minutes": round(self.minutes, 2),
            "processor_minutes": round(self.processor_minutes, 2),
        }


def _now() -> tuple[float, float]:
    return time.monotonic() / 60, time.process_time() / 60
