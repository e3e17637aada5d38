"""Networks that a CPU can train. They work on cells of 4 x 4 pixels, never on single ones."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, pad

from explainers.tasks.pixels.task import STACK

CELL = 4
FINE, COARSE = 32, 32  # Channels of a cell, and of a block of 2 x 2 cells.
SUMMARY, HIDDEN = 128, 256  # The width of the trunk's dense layers, and of the others'.
CRITIC_WIDTHS, FAULTS = (48, 24), 16  # The critic's channels, and its outputs for a patch.
ENCODER = 16  # The encoder's channels.
SLOPE = 0.2  # Of the leaky ReLU.


class GrayLevels(nn.Module):
    """Standardises frames, so that the usual background is zero and objects stand out."""

    median: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("median", torch.tensor(0.5))
        self.register_buffer("spread", torch.tensor(0.25))

    def fit(self, frames: Tensor) -> None:
        self.median.copy_(frames.median())
        self.spread.copy_(frames.std().clamp(min=0.02))

    def forward(self, frames: Tensor) -> Tensor:
        return (frames - self.median) / self.spread


class SmallTrunk(nn.Module):
    """From standardised planes and an action, to `outputs` planes of the same size: zero at first.

    Dense layers between its two scales see the whole picture. What is to be drawn, and where,
    depends on objects far apart, which a few convolutions could not relate.
    """

    def __init__(self, size: tuple[int, int], inputs: int, actions: int, outputs: int) -> None:
        super().__init__()
        coarse = COARSE * math.prod(_grid(size, 2 * CELL))
        self.stem = nn.Linear(inputs * CELL**2, FINE)
        self.down = nn.Conv2d(FINE, COARSE, 4, 2, 1)
        self.summarise = nn.Sequential(nn.Linear(coarse, SUMMARY), nn.LayerNorm(SUMMARY))
        self.action = nn.Embedding(actions, SUMMARY)
        self.plan = nn.Sequential(
            *(nn.LeakyReLU(SLOPE), nn.Linear(SUMMARY, SUMMARY)),
            *(nn.LeakyReLU(SLOPE), nn.Linear(SUMMARY, coarse)),
        )
        self.mix = nn.Conv2d(COARSE, COARSE, 3, padding=1)
        self.up = nn.ConvTranspose2d(COARSE, FINE, 4, 2, 1)
        self.refine = nn.Linear(FINE, 2 * FINE)
        self.head = nn.Linear(2 * FINE, outputs * CELL**2)
        _initialise(self)
        nn.init.zeros_(self.head.weight)

    def forward(self, planes: Tensor, action: Tensor) -> Tensor:
        fine = self.stem(_cells(planes))
        coarse = _convolve(self.down, _bend(fine))
        summary = self.summarise(_bend(coarse).flatten(1)) + self.action(action)
        coarse = coarse + self.plan(summary).view_as(coarse)
        coarse = coarse + _convolve(self.mix, _bend(coarse))
        fine = fine + _convolve(self.up, _bend(coarse))
        return _pixels(self.head(_bend(self.refine(_bend(fine)))), planes.shape[2:])


class SmallCritic(nn.Module):
    """Scores frames by minus the length of all their patches' faults. It has no class head.

    That is the form of a distance from real frames, which is what a Wasserstein critic has to
    learn. A mean over patches would dilute the few that are wrong.
    """

    def __init__(self) -> None:
        super().__init__()
        fine, coarse = CRITIC_WIDTHS
        self.levels = GrayLevels()
        self.stem = nn.Linear(STACK * CELL**2, fine)
        self.down = nn.Conv2d(fine, coarse, 4, 2, 1)
        self.faults = nn.ModuleList(nn.Linear(width, FAULTS) for width in CRITIC_WIDTHS)
        _initialise(self)

    def forward(self, frames: Tensor) -> tuple[Tensor, None]:
        fine = self.stem(_cells(self.levels(frames))).relu()
        scales = fine, _convolve(self.down, fine).relu()
        faults = [head(own).flatten(1) for head, own in zip(self.faults, scales, strict=True)]
        length = (torch.cat(faults, dim=1).float().square().sum(dim=1) + 1e-4).sqrt()
        return -self.levels.spread * length, None


class SmallEncoder(nn.Module):
    """From frames to `outputs` numbers.

    Contrast is capped first. Otherwise white lines drown the cars, which are smaller and fainter.
    """

    def __init__(self, size: tuple[int, int], outputs: int) -> None:
        super().__init__()
        self.levels = GrayLevels()
        self.stem = nn.Linear(STACK * CELL**2, ENCODER)
        self.down = nn.Conv2d(ENCODER, ENCODER, 4, 2, 1)
        self.dense = nn.Sequential(
            *_normed(ENCODER * math.prod(_grid(size, 2 * CELL)), HIDDEN),
            nn.Linear(HIDDEN, outputs),
        )
        _initialise(self)

    def forward(self, frames: Tensor) -> Tensor:
        fine = self.stem(_cells(self.levels(frames).tanh())).relu()
        return self.dense(_convolve(self.down, fine).relu().flatten(1)).float()


class SmallDecoder(nn.Module):
    """From `inputs` numbers to frames, which at first are plain background."""

    def __init__(self, size: tuple[int, int], inputs: int) -> None:
        super().__init__()
        self.size, self.grid = size, _grid(size, 2 * CELL)
        self.levels = GrayLevels()
        self.dense = nn.Sequential(
            *_normed(inputs, HIDDEN),
            *_normed(HIDDEN, HIDDEN),
            nn.Linear(HIDDEN, COARSE * math.prod(self.grid)),
        )
        self.up = nn.ConvTranspose2d(COARSE, FINE, 2, 2)
        self.head = nn.Linear(FINE, STACK * CELL**2)
        _initialise(self)
        nn.init.zeros_(self.head.weight)

    def forward(self, values: Tensor) -> Tensor:
        coarse = self.dense(values).view(len(values), *self.grid, COARSE)
        fine = _convolve(self.up, _bend(coarse))
        cells = torch.addcmul(self.levels.median, self.head(_bend(fine)), self.levels.spread)
        return _pixels(cells, self.size)


def _grid(size: tuple[int, ...], side: int) -> list[int]:
    return [math.ceil(length / side) for length in size]


def _cells(planes: Tensor) -> Tensor:
    """(states, planes, height, width) to (states, rows, columns, values), padded to even counts."""
    height, width = planes.shape[2:]
    if height % (2 * CELL) or width % (2 * CELL):
        planes = pad(planes, (0, -width % (2 * CELL), 0, -height % (2 * CELL)))
    split = planes.unflatten(3, (-1, CELL)).unflatten(2, (-1, CELL))
    return split.permute(0, 2, 4, 1, 3, 5).flatten(3)


def _pixels(cells: Tensor, size: tuple[int, ...]) -> Tensor:
    """The inverse of `_cells`."""
    split = cells.unflatten(3, (-1, CELL, CELL)).permute(0, 3, 1, 4, 2, 5)
    return split.flatten(4).flatten(2, 3)[..., : size[0], : size[1]].float()


def _convolve(layer: nn.Module, cells: Tensor) -> Tensor:
    return layer(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def _bend(values: Tensor) -> Tensor:
    return leaky_relu(values, SLOPE)


def _normed(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]


def _initialise(network: nn.Module) -> None:
    """He's initialisation. With torch's default, the signal shrinks at every layer."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
            nn.init.kaiming_normal_(layer.weight, SLOPE)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
