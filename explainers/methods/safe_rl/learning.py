"""What the training loop needs of a method that learns."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from explainers.agents.convolutional import PixelAgent
from explainers.agents.devices import mixed_precision
from explainers.methods.safe_rl.dataset import Dataset, States
from explainers.methods.safe_rl.settings import GeneratorSettings
from explainers.tasks.pixels.task import Frames, PixelTask


class Generator(Protocol):
    def generate(self, agent: PixelAgent, states: States, wanted: NDArray[np.int64]) -> Frames: ...

    def weights(self) -> dict[str, Tensor]: ...


class Learner(nn.Module):
    """A generator, the networks that only train it, and their optimisers."""

    BATCH: int
    RATE: float
    generator: Any
    optimisers: list[torch.optim.Optimizer]

    def __init__(
        self,
        task: PixelTask,
        agent: PixelAgent,
        dataset: Dataset,
        usual: list[int],
        settings: GeneratorSettings,
    ) -> None:
        super().__init__()
        self.task, self.dataset, self.usual, self.settings = task, dataset, usual, settings
        self._agent = (agent,)  # In a tuple, so that it does not become one of our modules.
        self.rate = settings.learning_rate or self.RATE
        self._rows = dataset.rows("training")
        torch.manual_seed(settings.seed)
        self.build()

    @property
    def agent(self) -> PixelAgent:
        return self._agent[0]

    def build(self) -> None:
        """Make `generator`, any other network and `optimisers`, on the agent's device."""
        raise NotImplementedError

    def step(self, rng: np.random.Generator, share: float) -> Mapping[str, Tensor | float]:
        """One update, with `share` of the budget used. Returns the losses by name.

        A loss that is left as a tensor is read only now and then, so a GPU need not wait.
        """
        raise NotImplementedError

    def draw_states(self, rng: np.random.Generator) -> States:
        count = self.settings.batch_size or self.BATCH
        return self.dataset[rng.choice(self._rows, count)]

    def precision(self) -> AbstractContextManager[Any]:
        return mixed_precision(self.agent.device)

    def descend(self, optimiser: int, loss: Any) -> None:
        """Only that optimiser's parameters get a gradient, which spares the others' share."""
        own = self.optimisers[optimiser]
        own.zero_grad()
        loss.backward(inputs=own.param_groups[0]["params"])
        own.step()


def adam(module: nn.Module, rate: float, betas: tuple[float, float] = (0.9, 0.999)) -> Any:
    return torch.optim.Adam(module.parameters(), rate, betas, fused=True)
