"""SAFE-RL's generator (Samadi et al., 2024), with its attention hardened to whole objects.

The paper's output is mask x content + (1 - mask) x input, with a free mask and free content. Here
the mask is one object through all four frames, and the content is the ground or an object from
the training frames. One pass makes one such edit, and passes follow each other until the agent
takes the wanted action.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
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
from explainers.methods.safe_rl.objects.edits import Options, edited, list_options
from explainers.methods.safe_rl.objects.finding import (
    Found,
    Views,
    find_objects,
    most_in_view,
    views_of,
)
from explainers.methods.safe_rl.objects.library import Library
from explainers.methods.safe_rl.saliency import at_size, eigen_cam
from explainers.tasks.pixels.task import Frames, PixelTask

MAX_PASSES, MAX_EDITS = 12, 4
SAFE_LEAD = 0.5  # In the units of `Attention.lead`.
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
    def __init__(self, task: PixelTask, agent: PixelAgent, library: Library) -> None:
        super().__init__()
        self.task, self.library, self.in_view = task, library, most_in_view(task)
        self.object_size = max(float(np.median(np.diff(library.starts))), 1.0) * TYPICAL_CHANGE
        self.attention = Attention(task, agent, self.in_view, len(library.boxes))

    def weights(self) -> dict[str, Tensor]:
        own = {f"library.{name}": torch.tensor(part) for name, part in vars(self.library).items()}
        return {**self.state_dict(), **own}

    @classmethod
    def from_weights(
        cls, task: PixelTask, agent: PixelAgent, settings: Any, weights: Mapping[str, Tensor]
    ) -> Self:
        parts: Any = (weights[f"library.{part.name}"].numpy() for part in fields(Library))
        generator = cls(task, agent, Library(*parts).checked())
        generator.load_state_dict({k: v for k, v in weights.items() if "library." not in k})
        return generator

    @torch.no_grad()
    def generate(
        self, agent: PixelAgent, states: States, wanted: NDArray[np.int64], passes: int = MAX_PASSES
    ) -> Frames:
        """A pass that brings the wanted action no nearer is undone, and not made again."""
        views = views_of(self.task, replace(states, frames=states.frames.copy()))
        lead, edits = self._steady_lead(agent, views.frames, wanted), np.zeros(len(views))
        tried = np.zeros((len(views), self.in_view + len(self.library.boxes)), dtype=np.bool_)
        for _ in range(passes):
            rows = np.flatnonzero((lead < SAFE_LEAD) & (edits < MAX_EDITS))
            if not len(rows):
                break
            look = self.look(agent, views[rows], wanted[rows])
            is_open = look.options.allowed & ~tried[rows]
            choices = self.attend(agent, look, self.attention.encode(look.sight), is_open).argmax(1)
            results = edited(self.library, look.views, look.found, choices[:, None])[:, 0]
            new_lead = self._steady_lead(agent, results, wanted[rows])
            helps = (new_lead > lead[rows]) & is_open.any(axis=1)
            tried[rows, choices], kept = True, rows[helps]
            views.frames[kept], lead[kept] = results[helps], new_lead[helps]
            edits[kept] += 1
            tried[kept, : self.in_view] = False  # The objects in view are numbered anew.
        return views.frames

    @torch.no_grad()
    def look(self, agent: PixelAgent, views: Views, wanted: NDArray[np.int64]) -> Look:
        frames = as_tensor(views.frames, agent.device)
        last_map = agent.trunk.last_map(frames)
        is_wanted = one_hot(torch.from_numpy(wanted), len(self.task.actions)).to(agent.device) > 0
        features = agent.trunk.before_relu(last_map)
        sight = Sight(frames, last_map, eigen_cam(last_map), features, is_wanted)
        found = find_objects(self.task, views, self.library.ground)
        saliency = at_size(sight.saliency, self.task.size)[:, 0].cpu().numpy()
        return Look(views, found, list_options(self.library, views, found, saliency), sight)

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
        sizes = look.options.sums[states, numbers] / self.object_size
        return Edits(states, numbers, look.options.boxes[states, numbers], sizes)
