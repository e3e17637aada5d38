"""Counterfactual states by Olson et al. (2021): redraw the frames for other action probabilities.

An encoder is kept from knowing the agent's probabilities, so the decoder has to take them from
its input. New ones are found by descent in a Wasserstein autoencoder of the agent's features.

The small networks depart from that. Their code is twice as wide. Pixels of rare gray levels count
more in the reconstruction, which otherwise leaves out every car. Their probabilities are sharper,
and the descent goes on to a clear lead, since a near tie decodes to a picture between two actions.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, normalize, one_hot

from explainers.agents.convolutional import PixelAgent
from explainers.methods.safe_rl.gans.drawing import FreeGenerator
from explainers.methods.safe_rl.gans.learning import FreeLearner
from explainers.methods.safe_rl.gans.networks import Size
from explainers.methods.safe_rl.gans.small_networks import SmallDecoder, SmallEncoder
from explainers.methods.safe_rl.learning import adam
from explainers.tasks.pixels.task import STACK, PixelTask

CODE, SPHERE = 16, 128
ENTROPY_WEIGHT = 5.0
KERNEL_SCALES = (0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0)
LEAD, DESCENT_STEPS, DESCENT_LENGTH = 0.05, 300, 0.01
SHRINK = 16

# For the small networks.
SMALL_CODE, SMALL_LEAD = 32, 0.8
CHANCES_GAIN = 4.0  # So that probabilities vary about as much as the standardised code does.
COMMON_SHARE, MAX_LEVEL_WEIGHT = 0.1, 10.0


class OlsonGenerator(FreeGenerator):
    temperature: Tensor
    """Q-values lie too close together to make telling probabilities, so they are spread first."""
    feature_scale: Tensor

    def __init__(self, task: PixelTask, agent: PixelAgent, size: Size) -> None:
        super().__init__(task, agent, size)
        actions, features = len(task.actions), agent.architecture.features
        self.decoder = SmallDecoder(task.size, SMALL_CODE + actions) if size == "small" else None
        if self.decoder:
            self.encoder = nn.Sequential(
                SmallEncoder(task.size, SMALL_CODE), nn.BatchNorm1d(SMALL_CODE, affine=False)
            )
        else:
            self._build_autoencoder(task, 128 if size == "paper" else 32, actions)
        self.onto_sphere = _dense(features, 256, SPHERE)
        self.from_sphere = _dense(SPHERE, 256, features)
        self.register_buffer("temperature", torch.tensor(1.0))
        self.register_buffer("feature_scale", torch.tensor(1.0))

    def _build_autoencoder(self, task: PixelTask, width: int, actions: int) -> None:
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

    def encode(self, frames: Tensor) -> Tensor:
        if self.decoder:
            return self.encoder(frames)
        return self.encoder((4 * frames - 2).contiguous(memory_format=torch.channels_last)).float()

    def decode(self, code: Tensor, chances: Tensor) -> Tensor:
        if self.decoder:
            return self.decoder(torch.cat([code, CHANCES_GAIN * chances], dim=1))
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
        lead = SMALL_LEAD if self.decoder else LEAD
        for _ in range(DESCENT_STEPS):
            with torch.enable_grad():
                features = self.from_sphere(point.requires_grad_()) * self.feature_scale
                logits = agent.scores_from(features) / self.temperature
                chances = logits.softmax(dim=1)
                is_wanted = one_hot(wanted, chances.shape[1])
                own = (chances * is_wanted).sum(dim=1)
                # The small networks' sharper probabilities can round to zero, which has no slope.
                gain = logits.log_softmax(1) * is_wanted if self.decoder else (own + 1e-12).log()
                (slope,) = torch.autograd.grad(gain.sum(), point)
            is_behind = own - (chances * (1 - is_wanted)).amax(dim=1) < lead
            if not is_behind.any():
                break
            point = normalize(
                point.detach() + DESCENT_LENGTH * normalize(slope) * is_behind[:, None]
            )
        return self.decode(self.encode(frames), chances.detach())


class OlsonLearner(FreeLearner):
    BATCH, RATE = 16, 1e-4
    SMALL_BATCH, SMALL_RATE = 32, 2e-3
    generator: OlsonGenerator
    kernel_scales: Tensor
    level_weights: Tensor

    def build(self) -> None:
        agent = self.agent
        self.generator = OlsonGenerator(self.task, agent, "small" if self.is_small else "paper")
        self.adversary = _dense(SMALL_CODE if self.is_small else CODE, 64, len(self.task.actions))
        self.register_buffer("kernel_scales", torch.tensor(KERNEL_SCALES), persistent=False)
        frames = self.prepare()
        self.register_buffer("level_weights", _level_weights(frames), persistent=False)
        features = agent.trunk(frames)
        self.generator.feature_scale.copy_(features.square().mean().sqrt().clamp(min=1e-6))
        scores = agent.scores_from(features)
        spreads = -scores.topk(2).values.diff() if self.is_small else scores.std(dim=1)
        self.generator.temperature.copy_(spreads.median().clamp(1e-6, 1))
        self.optimisers = [adam(self.generator, self.rate), adam(self.adversary, self.rate)]

    def update(self) -> dict[str, Tensor]:
        generator, frames = self.generator, self.batches.draw(self.batch_size).frames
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
        prior = normalize(torch.randn_like(point))
        losses = {
            "reconstruction": self._squared_error(redrawn, frames) / len(frames),
            "negative_entropy": ENTROPY_WEIGHT * (guess.exp() * guess).sum(dim=1).mean(),
            "features": mse_loss(generator.from_sphere(point), features),
            "discrepancy": _discrepancy(point, prior, self.kernel_scales),
        }
        self.descend(0, sum(losses.values()))
        return losses | {"adversary": adversary_loss}

    def _squared_error(self, redrawn: Tensor, frames: Tensor) -> Tensor:
        """Summed over pixels. For the small networks, pixels of rare gray levels count more."""
        if not self.is_small:
            return mse_loss(redrawn, frames, reduction="sum")
        weights = self.level_weights.index_select(0, (255 * frames).round_().int().flatten())
        return weights @ mse_loss(redrawn, frames, reduction="none").flatten()


def _level_weights(frames: Tensor) -> Tensor:
    """A weight for each of the 256 gray levels: 1 for the common ones, and more the rarer."""
    shares = (255 * frames).round().int().flatten().bincount(minlength=256) / frames.numel()
    return (COMMON_SHARE / shares).clamp(1, MAX_LEVEL_WEIGHT)


def _discrepancy(points: Tensor, prior: Tensor, kernel_scales: Tensor) -> Tensor:
    """The unbiased MMD, averaged over inverse multiquadric kernels. Both lie on the unit sphere."""
    scales, count = 2 * kernel_scales[:, None, None], len(points)

    def kernel(first: Tensor, second: Tensor) -> Tensor:
        return (scales / (scales + 2 - 2 * first @ second.T)).mean(dim=0)

    within = (kernel(points, points) + kernel(prior, prior)).sum() - 2 * count
    return within / (count * (count - 1)) - 2 * kernel(points, prior).mean()


def _dense(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.LeakyReLU(0.2), nn.Linear(hidden, outputs))
