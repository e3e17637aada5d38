"""SAFE-RL's generator (Samadi et al., 2024), with its attention hardened to whole objects.

The paper's output is mask x content + (1 - mask) x input, with a free mask and free content. Here
the mask is one object through all four frames, and the content is the ground or an object from
the training frames. Given many passes, it makes one such edit in each and lets the agent judge it.
Given one, it makes several at once, on its own estimate of what the agent would do.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import one_hot

from explainers.agents.convolutional import PixelAgent, as_tensor, shifted
from explainers.methods.safe_rl.dataset import States
from explainers.methods.safe_rl.judging import margins
from explainers.methods.safe_rl.objects.attention import Attention, Edits, Sight
from explainers.methods.safe_rl.objects.edits import (
    Options,
    edited,
    list_options,
    still_possible,
)
from explainers.methods.safe_rl.objects.finding import (
    Found,
    find_objects,
    first_figure,
    most_in_view,
)
from explainers.methods.safe_rl.objects.library import Library
from explainers.methods.safe_rl.objects.views import Views, views_of
from explainers.methods.safe_rl.saliency import at_size, eigen_cam
from explainers.methods.safe_rl.settings import MAX_PASSES
from explainers.tasks.pixels.task import Frames, PixelTask

MAX_EDITS = 4
SAFE_LEAD = 0.5  # In the units of `Attention.lead`.
SAFE_EXPECTED_LEAD = 2.0  # Larger, because the best of many estimates is usually too high.
JITTERS = ((1, 1), (-1, -1), (1, -1), (-1, 1))
TYPICAL_CHANGE = 0.25  # Of a pixel of an object, from 0 to 1.


@dataclass(frozen=True)
class Look:
    """What the generator knows of some states."""

    views: Views
    found: Found
    options: Options
    sight: Sight


class ObjectGenerator(nn.Module):
    def __init__(
        self, task: PixelTask, agent: PixelAgent, library: Library, has_regions: bool = True
    ) -> None:
        super().__init__()
        self.task, self.library, self.in_view = task, library, most_in_view(task)
        self.game = library.game(task)
        self.object_size = max(float(np.median(np.diff(library.starts))), 1.0) * TYPICAL_CHANGE
        self.attention = Attention(task, agent, self.in_view, len(library.boxes), has_regions)

    def weights(self) -> dict[str, Tensor]:
        own = {f"library.{name}": torch.tensor(part) for name, part in self.library.parts().items()}
        return {**self.state_dict(), **own}

    @classmethod
    def from_weights(
        cls, task: PixelTask, agent: PixelAgent, settings: Any, weights: Mapping[str, Tensor]
    ) -> Self:
        names = ["ground", "origin", "pixels", "starts", "boxes"]
        names += ["figures"] if "library.figures" in weights else []
        parts: Any = (weights[f"library.{name}"].numpy() for name in names)
        has_regions = "attention.regions.table.weight" in weights
        generator = cls(task, agent, Library(*parts).checked(task), has_regions)
        generator.load_state_dict({k: v for k, v in weights.items() if "library." not in k})
        return generator

    @torch.no_grad()
    def generate(
        self, agent: PixelAgent, states: States, wanted: NDArray[np.int64], passes: int = MAX_PASSES
    ) -> Frames:
        """A single pass stands as it is. Of several, one that brings the wanted action no nearer
        is undone, and not made again."""
        views = views_of(self.task, states)
        if passes == 1:
            look = self.look(agent, views, wanted)
            return self._pass(agent, look, look.options.allowed, MAX_EDITS)[0]
        lead, edits = self._steady_lead(agent, views.frames, wanted), np.zeros(len(views))
        tried = np.zeros((len(views), self.in_view + len(self.library.boxes)), dtype=np.bool_)
        for _ in range(passes):
            rows = np.flatnonzero((lead < SAFE_LEAD) & (edits < MAX_EDITS))
            if not len(rows):
                break
            look = self.look(agent, views[rows], wanted[rows])
            is_open = look.options.allowed & ~tried[rows]
            results, choices, counts = self._pass(agent, look, is_open, MAX_EDITS // passes or 1)
            new_lead = self._steady_lead(agent, results, wanted[rows])
            helps = (new_lead > lead[rows]) & is_open.any(axis=1)
            tried[rows, choices], kept = True, rows[helps]
            frames = views.frames.copy()
            frames[kept], lead[kept] = results[helps], new_lead[helps]
            views = views.showing(frames)
            edits[kept] += counts[helps]
            tried[kept, : self.in_view] = False  # The objects in view are numbered anew.
        return views.frames

    def _pass(
        self, agent: PixelAgent, look: Look, is_open: Any, most: int
    ) -> tuple[Frames, NDArray[np.int64], NDArray[np.int64]]:
        """Make up to `most` edits of each state, without showing the agent any picture.

        Each is chosen on the features that the earlier ones are expected to give. Returns the
        frames, the first edit of each state, and how many it got.
        """
        cells, features = self.attention.encode(look.sight), look.sight.features.clone()
        frames, is_open = look.views.frames.copy(), is_open.copy()
        first, counts = np.zeros((2, len(frames)), dtype=np.int64)
        expected = np.full(len(frames), -np.inf)
        for turn in range(most):
            if not len(rows := np.flatnonzero(is_open.any(axis=1))):
                break
            imagined = replace(look, sight=replace(look.sight, features=features))
            choices = self.attend(agent, imagined, cells, is_open).argmax(axis=1)
            chosen = self.edits(look, rows, choices[rows])
            _, after, lead = self.attention(agent, imagined.sight, cells, chosen)
            helps = lead.cpu().numpy() > expected[rows]
            kept, first = rows[helps], first if turn else choices
            results = edited(
                self.library, replace(look.views, frames=frames), look.found, choices[:, None]
            )
            frames[kept], features[kept] = results[kept, 0], after[helps]
            expected[kept] = lead[helps].cpu().numpy()
            counts[kept] += 1
            goes_on = (counts > turn) & (expected < SAFE_EXPECTED_LEAD)
            is_open &= still_possible(self.library, look.options, choices) & goes_on[:, None]
        return frames, first, counts

    @torch.no_grad()
    def look(self, agent: PixelAgent, views: Views, wanted: NDArray[np.int64]) -> Look:
        frames = as_tensor(views.frames, agent.device)
        last_map = agent.trunk.last_map(frames)
        is_wanted = one_hot(torch.from_numpy(wanted), len(self.task.actions)).to(agent.device) > 0
        features = agent.trunk.before_relu(last_map)
        sight = Sight(frames, last_map, eigen_cam(last_map), features, is_wanted)
        found = find_objects(self.task, views, self.library.ground, self.game)
        saliency = at_size(sight.saliency, self.task.size)[:, 0].cpu().numpy()
        options = list_options(self.task, self.library, views, found, saliency)
        return Look(views, found, options, sight)

    @torch.no_grad()
    def attend(self, agent: PixelAgent, look: Look, cells: Tensor, among: Any) -> Any:
        """(states, edits): the attention on each edit `among` those, and minus infinity else."""
        attention = np.full(among.shape, -np.inf)
        if among.any():
            own, *_ = self.attention(agent, look.sight, cells, self.edits(look, *among.nonzero()))
            attention[among] = own.cpu().numpy()
        return attention

    def _steady_lead(self, agent: PixelAgent, frames: Frames, wanted: NDArray[np.int64]) -> Any:
        """The wanted action's lead, or if less its lead when the picture jitters. The jitters are
        diagonal, which leaves the straight shifts that measure a counterfactual unseen."""
        moved = (shifted(torch.from_numpy(frames), *way).numpy() for way in JITTERS)
        leads = np.array([margins(agent.scores(own), wanted) for own in (frames, *moved)])
        return leads.min(axis=0) / self.attention.lead.item()

    def edits(self, look: Look, states: Any, numbers: Any) -> Edits:
        """The edits of these numbers in these states, as the attention takes them."""
        edits = self._plain_edits(look, states, numbers)
        if self.library.figures is None:
            return edits
        first = first_figure(self.task, self.game)
        state, figure = np.nonzero(look.options.sums[:, first : self.in_view, 0])
        rows = np.full((len(look.views), self.in_view), -1)
        rows[state, first + figure] = np.arange(len(state))
        replaced = self.library.figures[np.maximum(numbers - self.in_view, 0)]
        removal_of = np.where(numbers < self.in_view, -1, rows[states, replaced])
        removals = self._plain_edits(look, state, first + figure) if len(state) else None
        return replace(edits, removals=removals, removal_of=removal_of)

    def _plain_edits(self, look: Look, states: Any, numbers: Any) -> Edits:
        sizes = look.options.sums[states, numbers] / self.object_size
        return Edits(states, numbers, look.options.boxes[states, numbers], sizes)
