"""The smallest edit of the traffic that makes the agent take the wanted action."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explainers.agents.convolutional import PixelAgent
from explainers.core.words import Phrase, joined
from explainers.methods.safe_rl.judging import margins, valid_when_shifted
from explainers.methods.safe_rl.scenes.edits import (
    Edit,
    apply,
    draw,
    fitting,
    possible_edits,
)
from explainers.tasks.pixels.layouts import layout_of
from explainers.tasks.pixels.task import Frames, PixelTask, Poses

MAX_SHIFT_TRIALS = 24


@dataclass(frozen=True)
class Scene:
    edits: tuple[Edit, ...]
    poses: Poses


class SceneSearch:
    """Tries every single edit, then every further edit of the `beam` that came nearest."""

    def __init__(self, task: PixelTask, agent: PixelAgent, max_edits: int, beam: int) -> None:
        self._layout, self._agent = layout_of(task), agent
        self._max_edits, self._beam = max_edits, beam
        assert task.road is not None
        self._road = task.road

    def __call__(self, poses: Poses, frames: Frames, wanted: int) -> tuple[Frames, Phrase | None]:
        """The frames and the edit in words. If there is none, the frames as they were."""
        empty_road = self._road.without_cars(poses)
        edits, scenes = possible_edits(self._road, self._layout, poses), [Scene((), poses)]
        for _ in range(self._max_edits):
            scenes = _edited_once_more(scenes, edits)
            if not scenes:
                break
            lead = self._leads(scenes, empty_road, wanted)
            if (lead > 0).any():
                best = self._smallest(scenes, lead, poses, empty_road, wanted)
                parts = (edit.in_words(self._layout, poses) for edit in best.edits)
                words = joined("general.semicolon", parts)
                return draw(self._road, best.poses[None], empty_road)[0], words
            scenes = _spread([scenes[i] for i in np.argsort(-lead)], self._beam)
        return frames, None

    def _leads(self, scenes: list[Scene], empty_road: Frames, wanted: int) -> Any:
        poses = np.stack([scene.poses for scene in scenes])
        batches = np.array_split(poses, len(poses) * empty_road.size // 2**22 + 1)
        scores = [self._agent.scores(draw(self._road, batch, empty_road)) for batch in batches]
        return margins(np.concatenate(scores), np.full(len(poses), wanted))

    def _smallest(
        self, scenes: list[Scene], lead: Any, poses: Poses, empty_road: Frames, wanted: int
    ) -> Scene:
        """Of as many edits: one that survives a shift, then the shortest, then the clearest."""
        sizes = {i: sum(e.size_m(poses) for e in scenes[i].edits) for i in np.flatnonzero(lead > 0)}
        clearest = sorted(sizes, key=lambda i: -lead[i])[:MAX_SHIFT_TRIALS]
        shortest = sorted(sizes, key=lambda i: (round(sizes[i]), -lead[i]))[:MAX_SHIFT_TRIALS]
        tried = list(dict.fromkeys(shortest + clearest))
        frames = draw(self._road, np.stack([scenes[i].poses for i in tried]), empty_road)
        steady = valid_when_shifted(self._agent, frames, np.full(len(tried), wanted))
        return scenes[tried[steady.argmax()]]


def _edited_once_more(scenes: list[Scene], edits: list[Edit]) -> list[Scene]:
    unique = {
        frozenset((*scene.edits, edit)): (scene, edit)
        for scene in scenes
        for edit in fitting(scene.poses, edits)
    }
    return [
        Scene((*scene.edits, edit), apply(scene.poses, edit)) for scene, edit in unique.values()
    ]


def _spread(ranked: list[Scene], count: int) -> list[Scene]:
    """The best, but only one of those that put a car in nearly the same place."""

    def likeness(edit: Edit) -> tuple[Any, ...]:
        return edit.car, *(() if edit.track is None else (edit.track[-1, :2] / (8, 4)).round())

    kept: dict[frozenset[Any], Scene] = {}
    for scene in ranked:
        kept.setdefault(frozenset(map(likeness, scene.edits)), scene)
        if len(kept) == count:
            break
    return list(kept.values())
