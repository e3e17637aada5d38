"""GANterfactual-RL (Huber et al., 2023): StarGAN with the agent's actions as its domains.

The agent only labels the data. What a picture's action is, the critic has to learn.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, l1_loss

from explainers.agents.convolutional import PixelAgent, as_tensor
from explainers.methods.safe_rl.gans.drawing import FreeGenerator
from explainers.methods.safe_rl.gans.networks import Critic, Trunk, gradient_penalty
from explainers.methods.safe_rl.gans.safe_rl import BETAS, CRITIC_STEPS, SMALL_RATE
from explainers.methods.safe_rl.learning import Learner, adam
from explainers.methods.safe_rl.wanted import draw_for_training
from explainers.tasks.pixels.task import STACK, PixelTask

CYCLE_WEIGHT = 10.0


class StarGenerator(FreeGenerator):
    def __init__(self, task: PixelTask, agent: PixelAgent, full_size: bool) -> None:
        super().__init__(task, agent, full_size)
        self.trunk = Trunk(STACK, len(task.actions), STACK, full_size)

    def forward(self, frames: Tensor, wanted: Tensor) -> Tensor:
        return (self.trunk(frames, wanted).tanh() + 1) / 2

    def draw(self, agent: PixelAgent, frames: Tensor, wanted: Tensor) -> Tensor:
        return self(frames, wanted)


class HuberLearner(Learner):
    BATCH, RATE = 8, 1e-4
    generator: StarGenerator

    def build(self) -> None:
        full_size = self.settings.preset == "paper"
        self.generator = StarGenerator(self.task, self.agent, full_size)
        self.critic = Critic(self.task.size, full_size, len(self.task.actions))
        self.to(self.agent.device)
        rate = self.rate if full_size else self.settings.learning_rate or SMALL_RATE
        self.optimisers = [adam(self.generator, rate, BETAS), adam(self.critic, rate, BETAS)]
        self._critic_steps = CRITIC_STEPS["paper" if full_size else "paper-small"]
        # Each usual action is drawn equally often, however rare its states are.
        actions = self.dataset.actions[self.dataset.rows("training")]
        chances = np.isin(actions, self.usual) / np.bincount(actions)[actions]
        self._chances = chances / chances.sum() if chances.any() else None

    def step(self, rng: np.random.Generator, share: float) -> dict[str, float]:
        for left in reversed(range(self._critic_steps)):
            states, device = self.draw_states(rng, self._chances), self.agent.device
            frames, action = as_tensor(states.frames, device), torch.from_numpy(states.actions)
            wanted = torch.from_numpy(draw_for_training(self.usual, states.actions, rng)).to(device)
            with torch.set_grad_enabled(not left), self.precision():
                fake = self.generator(frames, wanted)
            critic_loss = self._train_critic(frames, fake.detach(), action.to(device))
        with self.precision():
            realness, guess = self.critic(fake)
            back = self.generator(fake, action.to(device))
        losses = {
            "adversarial": -realness.mean(),
            "class": cross_entropy(guess, wanted),
            "cycle": l1_loss(back, frames),
        }
        self.descend(0, losses["adversarial"] + losses["class"] + CYCLE_WEIGHT * losses["cycle"])
        return {name: loss.item() for name, loss in {**losses, "critic": critic_loss}.items()}

    def _train_critic(self, real: Tensor, fake: Tensor, action: Tensor) -> Tensor:
        with self.precision():
            scores, guess = self.critic(torch.cat([real, fake]))
        of_real, of_fake = scores.chunk(2)
        loss = of_fake.mean() - of_real.mean() + cross_entropy(guess[: len(real)], action)
        loss = loss + gradient_penalty(lambda mixed: self.critic(mixed)[0], real, fake)
        self.descend(1, loss)
        return loss.detach()
