"""What a pixel agent's training keeps on disk, so that it can go on after it was stopped."""

import pickle
import time
from pathlib import Path
from typing import Any

import torch

from explainers.core.errors import ExplainerError
from explainers.core.files import replacing

STATE = "state.pt"
INTERVAL_S = 60.0


class Checkpoints:
    def __init__(self, folder: Path | None, run: dict[str, Any]) -> None:
        """`run` is what must be the same to resume. With no folder, nothing is kept."""
        self.folder, self.run, self._saved_at = folder, run, time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= INTERVAL_S

    def save(self, state: dict[str, Any]) -> None:
        if self.folder:
            with replacing(self.folder / STATE) as partial:
                torch.save({"run": self.run, **state}, partial)
        self._saved_at = time.monotonic()

    def load(self) -> dict[str, Any]:
        """The state that was saved last, or an empty one."""
        if not self.folder or not (path := self.folder / STATE).exists():
            return {}
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
            raise ExplainerError(f"{path} is damaged. Choose another folder.") from error
        earlier = state.pop("run")
        if changed := [name for name, value in self.run.items() if earlier.get(name) != value]:
            was = ", ".join(f"{name} {earlier.get(name)}" for name in changed)
            raise ExplainerError(
                f"{self.folder} holds unfinished training with {was}. "
                "Give the same options to go on with it, or choose another folder."
            )
        return state
