"""SAFE-RL as published (Samadi et al., 2024), with the values of the authors' code.

It has no separate head for a colour picture, because the agent would never judge that picture.
`paper-small` has the same losses and weights, on the networks of `small_networks.py`.
"""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, l1_loss

from explainers.agents.convolutional import PixelAgent
from explainers.methods.safe_rl.gans.batches import Batch
from explainers.methods.safe_rl.gans.drawing import FreeGenerator
from explainers.methods.safe_rl.gans.learning import AdversarialLearner
from explainers.methods.safe_rl.gans.networks import Critic, Size, Trunk
from explainers.methods.safe_rl.gans.small_networks import GrayLevels, SmallCritic, SmallTrunk
from explainers.methods.safe_rl.saliency import at_size, eigen_cam, saliency_cells
from explainers.tasks.pixels.task import STACK, PixelTask

RECONSTRUCTION_WEIGHT = 10.0
# For the small networks. Masks start nearly closed, and move faster than what is drawn in them.
FIRST_LOGIT, CONTENT_GAIN = -2.0, 0.25


class AttentionGenerator(FreeGenerator):
    def __init__(self, task: PixelTask, agent: PixelAgent, size: Size) -> None:
        super().__init__(task, agent, size)
        shape = STACK + 1, len(task.actions), 2 * STACK + 1
        self.levels = GrayLevels() if size == "small" else None
        self.trunk = SmallTrunk(task.size, *shape) if self.levels else Trunk(*shape, size)

    def forward(self, frames: Tensor, saliency: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """The counterfactual, and the saliency that it expects the agent to have there."""
        seen = self.levels(frames) if self.levels else frames
        outputs = self.trunk(torch.cat([seen, saliency], dim=1), wanted)
        content, mask, next_saliency = outputs.split([STACK, STACK, 1], dim=1)
        if self.levels:
            content = CONTENT_GAIN * content + self.levels.median.logit(eps=0.02)
            mask, next_saliency = mask + FIRST_LOGIT, next_saliency + FIRST_LOGIT
        return torch.lerp(frames, content.sigmoid(), mask.sigmoid()), next_saliency.sigmoid()

    def draw(self, agent: PixelAgent, frames: Tensor, wanted: Tensor) -> Tensor:
        return self(frames, at_size(saliency_cells(agent, frames), frames.shape[2:]), wanted)[0]


class PaperLearner(AdversarialLearner):
    generator: AttentionGenerator

    def build(self) -> None:
        task = self.task
        self.generator = AttentionGenerator(task, self.agent, "small" if self.is_small else "paper")
        self.critic = SmallCritic() if self.is_small else Critic(task.size)
        self.prepare()
        self.make_optimisers()

    def update(self) -> dict[str, Tensor]:
        self.train_critic_ahead(self._forge)
        frames, cells, action, wanted = self.batches.draw(self.batch_size)
        saliency = at_size(cells, self.task.size)
        with self.precision():
            fake, next_saliency = self.generator(frames, saliency, wanted)
        critic_loss = self.train_critic(frames, fake.detach(), action)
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
        return losses | {"critic": critic_loss}

    def _forge(self, batch: Batch) -> Tensor:
        saliency = at_size(batch.saliency, self.task.size)
        return self.generator(batch.frames, saliency, batch.wanted)[0]
