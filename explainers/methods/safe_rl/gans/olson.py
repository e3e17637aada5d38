"""Counterfactual states by Olson et al. (2021): redraw the frames for other action probabilities.

An encoder is kept from knowing the agent's probabilities, so the decoder has to take them from
its input. New ones are found by descent in a Wasserstein autoencoder of the agent's features.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, normalize, one_hot

from explainers.agents.convolutional import PixelAgent, as_tensor
from explainers.methods.safe_rl.gans.drawing import FreeGenerator
from explainers.methods.safe_rl.learning import Learner, adam
from explainers.tasks.pixels.task import STACK, PixelTask

CODE, SPHERE = 16, 128
ENTROPY_WEIGHT = 5.0
KERNEL_SCALES = (0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0)
LEAD, DESCENT_STEPS, DESCENT_LENGTH = 0.05, 300, 0.01
SHRINK = 16


class OlsonGenerator(FreeGenerator):
    temperature: Tensor
    """Q-values lie too close together to make telling probabilities, so they are spread first."""
    feature_scale: Tensor

    def __init__(self, task: PixelTask, agent: PixelAgent, full_size: bool) -> None:
        super().__init__(task, agent, full_size)
        width, actions, features = (
            128 if full_size else 32,
            len(task.actions),
            agent.architecture.features,
        )
        self.size, self.cells = task.size, [math.ceil(side / SHRINK) for side in task.size]
        self.encoder = nn.Sequential(
            *(nn.Conv2d(STACK, width // 2, 4, 4), nn.LeakyReLU(0.2)),
            *(nn.Conv2d(width // 2, width, 4, 2, 1), nn.LeakyReLU(0.2)),
            *(nn.Conv2d(width, width, 4, 2, 1), nn.LeakyReLU(0.2), nn.Flatten()),
            _dense(width * math.prod(side // SHRINK for side in task.size), 256, CODE),
        )
        self.seed = _dense(CODE + actions, 256, 2 * width * math.prod(self.cells))
        self.enlargers = nn.ModuleList(
            [
                nn.ConvTranspose2d(2 * width + actions, width, 4, 2, 1),
                nn.ConvTranspose2d(width + actions, width, 4, 2, 1),
                nn.ConvTranspose2d(width + actions, STACK, 4, 4),
            ]
        )
        self.onto_sphere, self.from_sphere = (
            _dense(features, 256, SPHERE),
            _dense(SPHERE, 256, features),
        )
        self.register_buffer("temperature", torch.tensor(1.0))
        self.register_buffer("feature_scale", torch.tensor(1.0))

    def encode(self, frames: Tensor) -> Tensor:
        return self.encoder((4 * frames - 2).contiguous(memory_format=torch.channels_last)).float()

    def decode(self, code: Tensor, chances: Tensor) -> Tensor:
        values = self.seed(torch.cat([code, chances], dim=1)).view(len(code), -1, *self.cells)
        for enlarge in self.enlargers:
            planes = chances[..., None, None].expand(-1, -1, *values.shape[2:])
            values = torch.cat([nn.functional.leaky_relu(values, 0.2), planes], dim=1)
            values = enlarge(values.contiguous(memory_format=torch.channels_last))
        return values[..., : self.size[0], : self.size[1]].float().sigmoid()

    def chances(self, agent: PixelAgent, features: Tensor) -> Tensor:
        return (agent.scores_from(features) / self.temperature).softmax(dim=1)

    def draw(self, agent: PixelAgent, frames: Tensor, wanted: Tensor) -> Tensor:
        point = normalize(self.onto_sphere(agent.trunk(frames) / self.feature_scale))
        for _ in range(DESCENT_STEPS):
            with torch.enable_grad():
                features = self.from_sphere(point.requires_grad_()) * self.feature_scale
                chances = self.chances(agent, features)
                is_wanted = one_hot(wanted, chances.shape[1])
                own = (chances * is_wanted).sum(dim=1)
                (slope,) = torch.autograd.grad((own + 1e-12).log().sum(), point)
            is_behind = own - (chances * (1 - is_wanted)).amax(dim=1) < LEAD
            if not is_behind.any():
                break
            point = normalize(
                point.detach() + DESCENT_LENGTH * normalize(slope) * is_behind[:, None]
            )
        return self.decode(self.encode(frames), chances.detach())


class OlsonLearner(Learner):
    BATCH, RATE = 16, 1e-4
    SMALL_RATE = 1e-3
    generator: OlsonGenerator

    def build(self) -> None:
        agent, full_size = self.agent, self.settings.preset == "paper"
        self.generator = OlsonGenerator(self.task, agent, full_size)
        self.adversary = _dense(CODE, 64, len(self.task.actions))
        self.to(agent.device)
        features = agent.trunk(as_tensor(self.dataset.sample("training", 128).frames, agent.device))
        self.generator.feature_scale.copy_(features.square().mean().sqrt().clamp(min=1e-6))
        self.generator.temperature.copy_(
            agent.scores_from(features).std(dim=1).median().clamp(1e-6, 1)
        )
        rate = self.rate if full_size else self.settings.learning_rate or self.SMALL_RATE
        self.optimisers = [adam(self.generator, rate), adam(self.adversary, rate)]

    def step(self, rng: np.random.Generator, share: float) -> dict[str, float]:
        generator, frames = (
            self.generator,
            as_tensor(self.draw_states(rng).frames, self.agent.device),
        )
        features = self.agent.trunk(frames)
        chances, features = (
            generator.chances(self.agent, features),
            features / generator.feature_scale,
        )
        with self.precision():
            code = generator.encode(frames)
            redrawn = generator.decode(code, chances)
        adversary_loss = mse_loss(self.adversary(code.detach()).softmax(dim=1), chances)
        self.descend(1, adversary_loss)
        guess, point = (
            self.adversary(code).log_softmax(dim=1),
            normalize(generator.onto_sphere(features)),
        )
        losses = {
            "reconstruction": mse_loss(redrawn, frames, reduction="sum") / len(frames),
            "negative_entropy": ENTROPY_WEIGHT * (guess.exp() * guess).sum(dim=1).mean(),
            "features": mse_loss(generator.from_sphere(point), features),
            "discrepancy": _discrepancy(point, normalize(torch.randn_like(point))),
        }
        self.descend(0, sum(losses.values()))
        return {name: loss.item() for name, loss in {**losses, "adversary": adversary_loss}.items()}


def _discrepancy(points: Tensor, prior: Tensor) -> Tensor:
    """The unbiased MMD, averaged over inverse multiquadric kernels. Both lie on the unit sphere."""
    scales, count = 2 * points.new_tensor(KERNEL_SCALES)[:, None, None], len(points)

    def kernel(first: Tensor, second: Tensor) -> Tensor:
        return (scales / (scales + 2 - 2 * first @ second.T)).mean(dim=0)

    within = (kernel(points, points) + kernel(prior, prior)).sum() - 2 * count
    return within / (count * (count - 1)) - 2 * kernel(points, prior).mean()


def _dense(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.LeakyReLU(0.2), nn.Linear(hidden, outputs))
