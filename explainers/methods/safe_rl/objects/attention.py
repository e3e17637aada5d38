"""The network that weighs each possible edit.

An agent's convolutions are local, so an object adds much the same to its features whatever else
is in the picture. The network learns that effect, and the agent's own last layers say what it
would do to the scores. This needs far fewer examples than learning the attention directly.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad

from explainers.agents.convolutional import PixelAgent
from explainers.tasks.pixels.task import STACK, PixelTask

CELL_PX = 4
CHANNELS, PLACE_WIDTH, WIDTH = 16, 48, 96
MAX_PLACES = 8192  # In a frame. In a larger one, neighbouring pixels share a place.
REGION_PLACES = 3
FACTS = 3 * STACK + 3


@dataclass(frozen=True)
class Sight:
    """What the agent makes of some states."""

    frames: Tensor
    last_map: Tensor
    saliency: Tensor
    features: Tensor
    """Its dense layer, before the ReLU."""
    is_wanted: Tensor
    """(states, actions)"""


@dataclass(frozen=True)
class Edits:
    """Any number of edits, of any of the states."""

    states: Any
    numbers: Any
    boxes: Any
    """(edits, 4 frames, 4 sides)"""
    sizes: Any
    """(edits, 2): the change in all, and outside what is salient, in typical objects."""
    removals: "Edits | None" = None
    """In a game, the erasure of each figure in each state."""
    removal_of: Any = None
    """(edits,): which of the `removals` goes with each, or -1."""


class Regions(nn.Module):
    """A vector for each place in each frame, interpolated on a coarse grid.

    Nearby places share what is learnt about them, which single pixels' own vectors cannot.
    """

    def __init__(self, size: tuple[int, int], spacing_px: int) -> None:
        super().__init__()
        self._spacing_px, self._grid = spacing_px, [side // spacing_px + 2 for side in size]
        self.table = nn.EmbeddingBag(STACK * math.prod(self._grid), PLACE_WIDTH, mode="sum")
        nn.init.normal_(self.table.weight, std=0.02)

    def forward(self, centres: Tensor, is_there: Tensor) -> Tensor:
        """(edits, 4 frames, 2) and (edits, 4 frames) to (edits, width): the sum over the frames."""
        place = (centres / self._spacing_px)[:, :, None]
        corners = place.floor() + place.new_tensor([[0, 0], [0, 1], [1, 0], [1, 1]])
        shares = (1 - (place - corners).abs()).prod(dim=-1) * is_there[..., None]
        row, column = corners.long().unbind(dim=-1)
        frame = torch.arange(STACK, device=row.device)[:, None]
        points = (frame * self._grid[0] + row) * self._grid[1] + column
        return self.table(points.flatten(1), per_sample_weights=shares.flatten(1))


class Attention(nn.Module):
    lead: Tensor
    """The unit of leads: what a one-pixel shift seldom takes away from a close decision."""
    effect_size: Tensor

    def __init__(
        self, task: PixelTask, agent: PixelAgent, erasures: int, pastes: int, has_regions: bool
    ) -> None:
        """The generators of release 0.1.0 have no `Regions`."""
        super().__init__()
        self._erasures, self._size = erasures, task.size
        self._place_px = math.ceil(math.sqrt(math.prod(task.size) / MAX_PLACES))
        self._places = [math.ceil(side / self._place_px) for side in task.size]
        self.register_buffer("lead", torch.tensor(1.0))
        self.register_buffer("effect_size", torch.tensor(1.0))
        self.stem = nn.Conv2d(STACK, CHANNELS, CELL_PX, CELL_PX)
        self.from_agent = nn.Conv2d(agent.architecture.map_shape[0] + 1, CHANNELS, 1)
        self.trunk = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=(1, 2), dilation=(1, 2))
        self.next_saliency = nn.Conv2d(CHANNELS, 1, 1)
        self.places = nn.EmbeddingBag(1 + STACK * math.prod(self._places), PLACE_WIDTH, mode="sum")
        self.objects = nn.Embedding(1 + pastes, WIDTH)
        self.edit = nn.Linear(PLACE_WIDTH + 2 * CHANNELS + FACTS, WIDTH)
        self.effect = nn.Linear(PLACE_WIDTH + WIDTH, agent.architecture.features)
        self.taste = nn.Sequential(nn.Linear(WIDTH + FACTS + 2, 16), nn.ReLU(), nn.Linear(16, 1))
        for table in (self.places, self.objects):
            nn.init.normal_(table.weight, std=0.02)
        self.regions = Regions(task.size, REGION_PLACES * self._place_px) if has_regions else None

    def encode(self, sight: Sight) -> Tensor:
        """(states, channels, rows, columns)"""
        own = 4 * self.stem(sight.frames)
        scale = sight.last_map.square().mean(dim=(1, 2, 3), keepdim=True).sqrt() + 1e-6
        agents = self.from_agent(torch.cat([sight.last_map / scale, sight.saliency], dim=1))
        cells = (own + interpolate(agents, own.shape[2:])).relu()
        return self.trunk(cells.contiguous(memory_format=torch.channels_last)).relu()

    def forward(
        self, agent: PixelAgent, sight: Sight, cells: Tensor, edits: Edits
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each edit: its attention, and the agent's features and lead as expected after it."""
        effect, hidden, facts = self._effects(cells, edits)
        if edits.removals:
            removed = pad(self._effects(cells, edits.removals)[0], (0, 0, 0, 1))  # Row -1: none.
            effect = effect + removed[torch.from_numpy(edits.removal_of).to(cells.device)]
        states = torch.from_numpy(np.ascontiguousarray(edits.states)).to(cells.device)
        with torch.autocast(cells.device.type, enabled=False):  # Scores differ in late digits.
            features = sight.features[states] + effect * self.effect_size
            lead = self.lead_of(agent, features, sight.is_wanted[states])
            before = self.lead_of(agent, sight.features, sight.is_wanted)[states]
        leads = torch.stack([lead.detach(), before], dim=1).asinh()
        taste = self.taste(torch.cat([hidden, facts, leads], dim=1))[:, 0].float()
        return 2 * leads[:, 0].clamp(max=2) + taste, features, lead

    def lead_of(self, agent: PixelAgent, features: Tensor, is_wanted: Tensor) -> Tensor:
        """The wanted action's score less the best other, in units of `lead`."""
        scores = agent.scores_from(features.relu())
        others = scores.masked_fill(is_wanted, -torch.inf).amax(dim=1)
        return ((scores * is_wanted).sum(dim=1) - others) / self.lead

    def _effects(self, cells: Tensor, edits: Edits) -> tuple[Tensor, Tensor, Tensor]:
        """What each edit adds to the agent's features; then the layer before, and its inputs."""
        facts, places, centres, ends, objects = (
            torch.from_numpy(part).to(cells.device) for part in self._describe(edits, cells.shape)
        )
        placed = self.places(places)
        if self.regions:
            placed = placed + self.regions(centres, places > 0)
        local = cells.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, ends.flatten())
        seen = torch.cat([placed, local.view(len(ends), -1), facts], dim=1)
        hidden = (self.edit(seen) + self.objects(objects)).relu()
        effect = self.effect(torch.cat([placed, hidden], dim=1)).float() * facts[:, -1:]
        return effect, hidden, facts

    def _describe(self, edits: Edits, grid: Any) -> tuple[Any, ...]:
        centres = ((edits.boxes[..., :2] + edits.boxes[..., 2:]) / 2).astype(np.float32)
        is_there = ((centres >= 0) & (centres < self._size)).all(axis=-1)
        centres = np.where(is_there[..., None], centres, 0)
        row, column = np.moveaxis((centres / self._place_px).astype(np.int64), -1, 0)
        places = 1 + (np.arange(STACK) * self._places[0] + row) * self._places[1] + column
        frames = np.stack([STACK - 1 - is_there[:, ::-1].argmax(1), is_there.argmax(1)], axis=1)
        ends = np.take_along_axis(centres, frames[..., None], axis=1)  # Where last and first seen.
        moves = ((centres - ends[:, :1]) * is_there[..., None]).reshape(len(centres), -1) / 16
        cell = np.minimum((ends / CELL_PX).astype(np.int64), np.subtract(grid[2:], 1))
        cell = (edits.states[:, None] * grid[2] + cell[..., 0]) * grid[3] + cell[..., 1]
        sign = np.where(edits.numbers < self._erasures, -1, 1)[:, None]
        facts = np.concatenate([moves, is_there, edits.sizes, sign], axis=1, dtype=np.float32)
        objects = np.maximum(edits.numbers - self._erasures + 1, 0)
        return facts, places * is_there, centres, cell, objects
