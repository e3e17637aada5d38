"""A stored generator and the scene search, each behind one interface."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.agents.convolutional import PixelAgent
from explainers.core.errors import ExplainerError
from explainers.core.units import Mapper
from explainers.methods.safe_rl.attempts import Attempter, Attempts, attempt
from explainers.methods.safe_rl.dataset import States
from explainers.methods.safe_rl.generators import Stored, load_generator
from explainers.methods.safe_rl.scenes.search import SceneSearch
from explainers.methods.safe_rl.settings import SceneSettings
from explainers.tasks.pixels.task import Frames, PixelTask

BATCH = 32


@dataclass(frozen=True)
class Explainer:
    attempt: Attempter
    about: dict[str, Any]
    """What decides its results."""

    def refuse_if_trained_on(self, states: States) -> None:
        first, last = self.about.get("training", {}).get("episode_seeds", (0, -1))
        if ((first <= states.episode_seeds) & (states.episode_seeds <= last)).any():
            raise ExplainerError(
                f"The generator has learnt from episodes {first} to {last}. Choose another --seed."
            )


def by_generator(name: str, path: Path | None, task: PixelTask, agent: PixelAgent) -> Explainer:
    return by_stored(load_generator(path, name, task, agent), agent)


def by_stored(stored: Stored, agent: PixelAgent) -> Explainer:
    def generate(batch: tuple[States, NDArray[np.int64]]) -> Frames:
        return stored.generator.generate(agent, *batch)

    def attempt_all(states: States, wanted: NDArray[np.int64], mapper: Mapper) -> Attempts:
        rows = [slice(start, start + BATCH) for start in range(0, len(states), BATCH)]
        parts = mapper("Generating", generate, [(states[own], wanted[own]) for own in rows])
        return attempt(agent, states, wanted, np.concatenate(list(parts)))

    weights = (part.cpu().numpy().tobytes() for part in stored.generator.weights().values())
    about = {key: stored.about[key] for key in ("settings", "training")}
    return Explainer(attempt_all, about | {"sha256": hashlib.sha256(b"".join(weights)).hexdigest()})


def by_scene_edits(settings: SceneSettings, task: PixelTask, agent: PixelAgent) -> Explainer:
    search = SceneSearch(task, agent, settings.max_edits, settings.beam)

    def attempt_all(states: States, wanted: NDArray[np.int64], mapper: Mapper) -> Attempts:
        poses: Any = states.poses
        each = zip(poses, states.frames, wanted, strict=True)
        frames, edits = zip(*mapper("Editing scenes", lambda one: search(*one), each), strict=True)
        return attempt(agent, states, wanted, np.stack(frames), list(edits))

    return Explainer(attempt_all, {"settings": settings.model_dump(include={"max_edits", "beam"})})
