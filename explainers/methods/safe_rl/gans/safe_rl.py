"""SAFE-RL as published (Samadi et al., 2024), with the values of the authors' code.

It has no separate head for a colour picture, because the agent would never judge that picture.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, l1_loss

from explainers.agents.convolutional import PixelAgent, as_tensor
from explainers.methods.safe_rl.gans.drawing import FreeGenerator
from explainers.methods.safe_rl.gans.networks import Critic, Trunk, gradient_penalty
from explainers.methods.safe_rl.learning import Learner, adam
from explainers.methods.safe_rl.saliency import at_size, eigen_cam, saliency_cells
from explainers.methods.safe_rl.wanted import draw_for_training
from explainers.tasks.pixels.task import STACK, PixelTask

BETAS = (0.5, 0.999)
RECONSTRUCTION_WEIGHT = 10.0
CRITIC_STEPS = {"paper": 5, "paper-small": 1}
SMALL_RATE = 5e-4  # It has a hundredth of the updates to learn in.


class AttentionGenerator(FreeGenerator):
    def __init__(self, task: PixelTask, agent: PixelAgent, full_size: bool) -> None:
        super().__init__(task, agent, full_size)
        self.trunk = Trunk(STACK + 1, len(task.actions), 2 * STACK + 1, full_size)

    def forward(self, frames: Tensor, saliency: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """The counterfactual, and the saliency that it expects the agent to have there."""
        outputs = self.trunk(torch.cat([frames, saliency], dim=1), wanted).sigmoid()
        content, mask, next_saliency = outputs.split([STACK, STACK, 1], dim=1)
        return mask * content + (1 - mask) * frames, next_saliency

    def draw(self, agent: PixelAgent, frames: Tensor, wanted: Tensor) -> Tensor:
        return self(frames, at_size(saliency_cells(agent, frames), frames.shape[2:]), wanted)[0]


class PaperLearner(Learner):
    BATCH, RATE = 8, 1e-4
    generator: AttentionGenerator

    def build(self) -> None:
        full_size = self.settings.preset == "paper"
        self.generator = AttentionGenerator(self.task, self.agent, full_size)
        self.critic = Critic(self.task.size, full_size)
        self.to(self.agent.device)
        rate = self.rate if full_size else self.settings.learning_rate or SMALL_RATE
        self.optimisers = [adam(self.generator, rate, BETAS), adam(self.critic, rate, BETAS)]

    def step(self, rng: np.random.Generator, share: float) -> dict[str, float]:
        """The critic's last batch is also the generator's, so its forward pass is made once."""
        for left in reversed(range(CRITIC_STEPS[self.settings.preset])):
            frames, saliency, action, wanted = self._batch(rng)
            with torch.set_grad_enabled(not left), self.precision():
                fake, next_saliency = self.generator(frames, saliency, wanted)
            critic_loss = self._train_critic(frames, fake.detach())
        with self.precision():
            back, saliency_back = self.generator(fake, next_saliency, action)
            realness, _ = self.critic(fake)
        last_map = self.agent.trunk.last_map(fake)
        scores = self.agent.scores_from(self.agent.trunk.after_map(last_map))
        losses = {
            "adversarial": -realness.mean(),
            "class": cross_entropy(scores, wanted),
            "reconstruction": l1_loss(back, frames) + l1_loss(saliency_back, saliency),
            "fuse": ((fake - frames) * (1 - saliency)).abs().mean(),
            "prediction": l1_loss(next_saliency, at_size(eigen_cam(last_map), self.task.size)),
        }
        weights = {
            "reconstruction": RECONSTRUCTION_WEIGHT,
            "fuse": self.settings.fuse_weight,
            "prediction": self.settings.prediction_weight,
        }
        self.descend(0, sum(weights.get(name, 1) * loss for name, loss in losses.items()))
        return {name: loss.item() for name, loss in {**losses, "critic": critic_loss}.items()}

    def _batch(self, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        states, device = self.draw_states(rng), self.agent.device
        wanted = draw_for_training(self.usual, states.actions, rng)
        cells, action, aim = (
            torch.from_numpy(part).to(device) for part in (states.saliency, states.actions, wanted)
        )
        return as_tensor(states.frames, device), at_size(cells, self.task.size), action, aim

    def _train_critic(self, real: Tensor, fake: Tensor) -> Tensor:
        with self.precision():
            of_real, of_fake = self.critic(torch.cat([real, fake]))[0].chunk(2)
        penalty = gradient_penalty(lambda mixed: self.critic(mixed)[0], real, fake)
        loss = of_fake.mean() - of_real.mean() + penalty
        self.descend(1, loss)
        return loss.detach()
