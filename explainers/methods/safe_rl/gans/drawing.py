"""What the generators that draw freely have in common."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from explainers.agents.convolutional import PixelAgent, as_tensor
from explainers.methods.safe_rl.dataset import States
from explainers.methods.safe_rl.gans.networks import Size
from explainers.methods.safe_rl.settings import GeneratorSettings
from explainers.tasks.pixels.task import Frames, PixelTask

BATCH = 16


class FreeGenerator(nn.Module):
    def __init__(self, task: PixelTask, agent: PixelAgent, size: Size) -> None:
        super().__init__()

    def draw(self, agent: PixelAgent, frames: Tensor, wanted: Tensor) -> Tensor:
        """Frames in [0, 1] to their counterfactuals."""
        raise NotImplementedError

    @torch.no_grad()
    def generate(self, agent: PixelAgent, states: States, wanted: NDArray[np.int64]) -> Frames:
        """Rounded to whole gray levels, since that is what people are shown."""
        parts, was_training = [], self.training
        self.eval()
        for start in range(0, len(states), BATCH):
            frames = as_tensor(states.frames[start : start + BATCH], agent.device)
            own = torch.from_numpy(wanted[start : start + BATCH]).to(agent.device)
            parts.append((255 * self.draw(agent, frames, own)).round().clamp(0, 255).byte().cpu())
        self.train(was_training)
        return torch.cat(parts).contiguous().numpy()

    def weights(self) -> dict[str, Tensor]:
        return self.state_dict()

    @classmethod
    def from_weights(
        cls,
        task: PixelTask,
        agent: PixelAgent,
        settings: GeneratorSettings,
        weights: Mapping[str, Tensor],
    ) -> Self:
        size: Size = "paper"
        if settings.preset != "paper":
            size = "small" if any(key.endswith("levels.median") for key in weights) else "0.1.0"
        generator = cls(task, agent, size)
        generator.load_state_dict(weights)
        return generator
