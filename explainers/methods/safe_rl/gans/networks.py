"""StarGAN's generator trunk and critic (Choi et al., 2018), at the papers' size."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, pad

from explainers.tasks.pixels.task import STACK

PENALTY_WEIGHT = 10.0

Size = Literal["paper", "small", "0.1.0"]
"""Which networks a generator has. Those that release 0.1.0 gave a CPU are only ever loaded."""


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            *_normed(nn.Conv2d(channels, channels, 3, padding=1, bias=False)),
            nn.Conv2d(channels, channels, 3, padding=1, bias=False),
            nn.InstanceNorm2d(channels, affine=True),
        )

    def forward(self, values: Tensor) -> Tensor:
        return values + self.change(values)


class Trunk(nn.Module):
    """From planes in [0, 1] and an action, to `outputs` planes of the same size."""

    def __init__(self, inputs: int, actions: int, outputs: int, size: Size) -> None:
        super().__init__()
        self.actions, inputs = actions, inputs + actions
        if size == "paper":
            self.layers = nn.Sequential(
                *_normed(nn.Conv2d(inputs, 64, 7, padding=3, bias=False)),
                *_normed(nn.Conv2d(64, 128, 4, 2, 1, bias=False)),
                *_normed(nn.Conv2d(128, 256, 4, 2, 1, bias=False)),
                *(Residual(256) for _ in range(6)),
                *_normed(nn.ConvTranspose2d(256, 128, 4, 2, 1, bias=False)),
                *_normed(nn.ConvTranspose2d(128, 64, 4, 2, 1, bias=False)),
                nn.Conv2d(64, outputs, 7, padding=3, bias=False),
            )
        else:
            self.layers = nn.Sequential(
                nn.Conv2d(inputs, 48, 4, 4),
                nn.ReLU(),
                *(Residual(48) for _ in range(2)),
                nn.Conv2d(48, 16 * outputs, 1),
                nn.PixelShuffle(4),
            )

    def forward(self, planes: Tensor, action: Tensor) -> Tensor:
        height, width = planes.shape[2:]
        code = one_hot(action, self.actions)[..., None, None].expand(-1, -1, height, width)
        values = torch.cat([2 * planes - 1, code], dim=1)
        if height % 4 or width % 4:
            values = pad(values, (0, -width % 4, 0, -height % 4), "replicate")
        outputs = self.layers(values.contiguous(memory_format=torch.channels_last))
        return outputs[..., :height, :width].float()


class Critic(nn.Module):
    """A score for each patch and, if `actions` is given, a guess at the agent's action."""

    def __init__(self, size: tuple[int, int], actions: int = 0) -> None:
        super().__init__()
        widths = [64 * 2**i for i in range(6)][: int(math.log2(min(size)))]  # As many as fit.
        layers: list[nn.Module] = [nn.Conv2d(STACK, widths[0], 4, 2, 1)]
        for inputs, outputs in pairwise(widths):
            layers += [nn.LeakyReLU(0.01), nn.Conv2d(inputs, outputs, 4, 2, 1)]
        self.layers = nn.Sequential(*layers, nn.LeakyReLU(0.01))
        self.patches = nn.Conv2d(widths[-1], 1, 3, padding=1, bias=False)
        cells = math.prod(side // 2 ** len(widths) for side in size)
        self.action = nn.Linear(widths[-1] * cells, actions, bias=False) if actions else None

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor | None]:
        features = self.layers((2 * frames - 1).contiguous(memory_format=torch.channels_last))
        guess = self.action(features.flatten(1)).float() if self.action else None
        return self.patches(features).float().mean(dim=(1, 2, 3)), guess


def gradient_penalty(
    score: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor, one_sided: bool = False
) -> Tensor:
    """WGAN-GP's (Gulrajani et al., 2017). Call it in full precision: it is a second derivative.

    If `one_sided`, only slopes over 1 are penalised (Petzka et al., 2018).
    """
    mixed = torch.lerp(real, fake, torch.rand(len(real), 1, 1, 1, device=real.device))
    (slope,) = torch.autograd.grad(score(mixed.requires_grad_()).sum(), mixed, create_graph=True)
    excess = slope.flatten(1).norm(dim=1) - 1
    return PENALTY_WEIGHT * (excess.relu() if one_sided else excess).square().mean()


def _normed(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, nn.InstanceNorm2d(layer.out_channels, affine=True), nn.ReLU()]
