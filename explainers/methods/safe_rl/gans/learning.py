"""What the learners of the generators that draw freely have in common."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from explainers.agents.convolutional import as_tensor
from explainers.methods.safe_rl.gans.batches import Batch, Batches
from explainers.methods.safe_rl.gans.networks import gradient_penalty
from explainers.methods.safe_rl.gans.small_networks import GrayLevels
from explainers.methods.safe_rl.learning import Learner, adam

PAPER_BETAS, SMALL_BETAS = (0.5, 0.999), (0.5, 0.99)
PAPER_CRITIC_STEPS, SMALL_CRITIC_STEPS = 5, 1
SMALL_CRITIC_RATE = 3.0  # Times the generator's, to make up for the steps that it lacks.
DECAY_SHARE = 0.3
FITTING_STATES = 128


class FreeLearner(Learner):
    """`BATCH` and `RATE` are the paper's. The `SMALL_` ones are for the networks of a CPU."""

    SMALL_BATCH: int
    SMALL_RATE: float
    batches: Batches

    @property
    def is_small(self) -> bool:
        return self.settings.preset != "paper"

    @property
    def batch_size(self) -> int:
        return self.settings.batch_size or (self.SMALL_BATCH if self.is_small else self.BATCH)

    def prepare(self, balanced: bool = False) -> Tensor:
        """Put the networks and the training split on the device, and fit the input scales.

        Returns the frames to which they were fitted.
        """
        self.batches = Batches(self.dataset, self.usual, balanced)
        self.to(self.agent.device)
        if self.is_small:
            self.rate = self.settings.learning_rate or self.SMALL_RATE
        sample = self.dataset.sample("training", FITTING_STATES)
        frames = as_tensor(sample.frames, self.agent.device)
        for module in self.modules():
            if isinstance(module, GrayLevels):
                module.fit(frames)
        return frames

    def step(self, rng: np.random.Generator, share: float) -> dict[str, Tensor]:
        """The small networks' rate falls to nothing at the end, which settles their weights."""
        if self.is_small:
            for optimiser in self.optimisers:
                scale = min((1 - share) / DECAY_SHARE, 1)
                optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * scale
        return {name: loss.detach() for name, loss in self.update().items()}

    def update(self) -> dict[str, Tensor]:
        """Draw batches and update every network. Returns the losses by name.

        It is the same operations on the same shapes each time, and nothing passes between the
        device and the host.
        """
        raise NotImplementedError


class AdversarialLearner(FreeLearner):
    """A generator against a WGAN-GP critic.

    The small critic takes one step for the papers' five, and its penalty is one-sided.
    """

    BATCH, RATE = 8, 1e-4
    SMALL_BATCH, SMALL_RATE = 8, 1e-3
    critic: torch.nn.Module

    def make_optimisers(self) -> None:
        betas, factor = (SMALL_BETAS, SMALL_CRITIC_RATE) if self.is_small else (PAPER_BETAS, 1)
        self.optimisers = [
            adam(self.generator, self.rate, betas),
            adam(self.critic, factor * self.rate, betas),
        ]

    def train_critic_ahead(self, forge: Callable[[Batch], Tensor]) -> None:
        """Take all the critic's steps but the last, which shares the generator's own batch.

        The generator does not change between them, so `forge` makes all their fakes in one pass.
        """
        if not (steps := (SMALL_CRITIC_STEPS if self.is_small else PAPER_CRITIC_STEPS) - 1):
            return
        batch = self.batches.draw(steps * self.batch_size)
        with torch.no_grad(), self.precision():
            fakes = forge(batch)
        parts = (part.chunk(steps) for part in (batch.frames, fakes, batch.action))
        for real, fake, action in zip(*parts, strict=True):
            self.train_critic(real, fake, action)

    def train_critic(self, real: Tensor, fake: Tensor, action: Tensor) -> Tensor:
        """One step. A critic with a class head also learns the agent's action in real frames."""
        with self.precision():
            scores, guess = self.critic(torch.cat([real, fake]))
        of_real, of_fake = scores.chunk(2)
        penalty = gradient_penalty(lambda mixed: self.critic(mixed)[0], real, fake, self.is_small)
        loss = of_fake.mean() - of_real.mean() + penalty
        if guess is not None:
            loss = loss + cross_entropy(guess[: len(real)], action)
        self.descend(1, loss)
        return loss.detach()
