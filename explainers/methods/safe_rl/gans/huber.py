"""GANterfactual-RL (Huber et al., 2023): StarGAN with the agent's actions as its domains.

The agent only labels the data. What a picture's action is, the critic has to learn.

The small networks depart from that in three ways. The generator adds a change to its input, since
they are slow to learn to copy one. The critic's class head is a network of its own, with a penalty
on its slope. And the adversarial loss has a quarter of the weight.
"""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, l1_loss, normalize

from explainers.agents.convolutional import PixelAgent
from explainers.methods.safe_rl.gans.drawing import FreeGenerator
from explainers.methods.safe_rl.gans.learning import AdversarialLearner
from explainers.methods.safe_rl.gans.networks import Critic, Size, Trunk
from explainers.methods.safe_rl.gans.small_networks import (
    GrayLevels,
    SmallCritic,
    SmallEncoder,
    SmallTrunk,
)
from explainers.methods.safe_rl.learning import adam
from explainers.tasks.pixels.task import STACK, PixelTask

CYCLE_WEIGHT = 10.0

# For the small networks. The classifier's batch and rate are multiples of the generator's.
CLASSIFIER_BATCHES, CLASSIFIER_RATE, SLOPE_WEIGHT = 3, 2.0, 0.02
CHANGE_GAIN = 0.04
SMALL_ADVERSARIAL_WEIGHT = 0.25


class StarGenerator(FreeGenerator):
    def __init__(self, task: PixelTask, agent: PixelAgent, size: Size) -> None:
        super().__init__(task, agent, size)
        shape = STACK, len(task.actions), STACK
        self.levels = GrayLevels() if size == "small" else None
        self.trunk = SmallTrunk(task.size, *shape) if self.levels else Trunk(*shape, size)

    def forward(self, frames: Tensor, wanted: Tensor) -> Tensor:
        if self.levels:
            return frames + CHANGE_GAIN * self.trunk(self.levels(frames), wanted)
        return (self.trunk(frames, wanted).tanh() + 1) / 2

    def draw(self, agent: PixelAgent, frames: Tensor, wanted: Tensor) -> Tensor:
        return self(frames, wanted)


class HuberLearner(AdversarialLearner):
    generator: StarGenerator

    def build(self) -> None:
        task = self.task
        self.generator = StarGenerator(task, self.agent, "small" if self.is_small else "paper")
        actions = len(task.actions)
        self.critic = SmallCritic() if self.is_small else Critic(task.size, actions)
        self.classifier = SmallEncoder(task.size, actions) if self.is_small else None
        self.prepare(balanced=True)
        self.make_optimisers()
        if self.classifier:
            self.optimisers.append(adam(self.classifier, CLASSIFIER_RATE * self.rate))

    def update(self) -> dict[str, Tensor]:
        self.train_critic_ahead(lambda batch: self.generator(batch.frames, batch.wanted))
        frames, _, action, wanted = self.batches.draw(self.batch_size)
        with self.precision():
            fake = self.generator(frames, wanted)
        judges = {"critic": self.train_critic(frames, fake.detach(), action)}
        if self.classifier:
            judges["classifier"] = self._train_classifier(self.classifier)
        with self.precision():
            realness, guess = self.critic(fake)
            guess = self.classifier.eval()(fake) if self.classifier else guess
            back = self.generator(fake, action)
        losses = {
            "adversarial": -realness.mean(),
            "class": cross_entropy(guess, wanted),
            "cycle": l1_loss(back, frames),
        }
        adversarial = losses["adversarial"] * (SMALL_ADVERSARIAL_WEIGHT if self.is_small else 1)
        self.descend(0, adversarial + losses["class"] + CYCLE_WEIGHT * losses["cycle"])
        return losses | judges

    def _train_classifier(self, classifier: SmallEncoder) -> Tensor:
        """One step on real frames, with a penalty on its slope (Hoffman et al., 2019).

        A steep classifier is turned by specks that the agent ignores, so only specks get drawn.
        """
        frames, _, action, _ = self.batches.draw(CLASSIFIER_BATCHES * self.batch_size)
        guess = classifier.train()(frames.requires_grad_())
        direction = normalize(torch.randn_like(guess))
        (slope,) = torch.autograd.grad(guess, frames, direction, create_graph=True)
        loss = cross_entropy(guess, action) + SLOPE_WEIGHT * slope.square().sum() / len(frames)
        self.descend(2, loss)
        return loss.detach()
