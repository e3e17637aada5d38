"""A stored generator and the scene search, each behind one interface."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explainers.agents.convolutional import PixelAgent
from explainers.core.errors import ExplainerError
from explainers.core.units import Progress
from explainers.methods.safe_rl.attempts import Attempts, Method, attempt
from explainers.methods.safe_rl.dataset import States
from explainers.methods.safe_rl.generators import Stored, load_generator
from explainers.methods.safe_rl.scenes.search import SceneSearch
from explainers.methods.safe_rl.settings import SceneSettings
from explainers.tasks.pixels.task import PixelTask

BATCH = 32


@dataclass(frozen=True)
class Explainer:
    method: Method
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
    def method(states: States, wanted: NDArray[np.int64], progress: Progress) -> Attempts:
        batches = [slice(start, start + BATCH) for start in range(0, len(states), BATCH)]
        work = progress(batches, "Generating", len(batches))
        parts = [stored.generator.generate(agent, states[rows], wanted[rows]) for rows in work]
        return attempt(agent, states, wanted, np.concatenate(parts))

    weights = (part.cpu().numpy().tobytes() for part in stored.generator.weights().values())
    about = {key: stored.about[key] for key in ("settings", "training")}
    return Explainer(method, about | {"sha256": hashlib.sha256(b"".join(weights)).hexdigest()})


def by_scene_edits(settings: SceneSettings, task: PixelTask, agent: PixelAgent) -> Explainer:
    search = SceneSearch(task, agent, settings.max_edits, settings.beam)

    def method(states: States, wanted: NDArray[np.int64], progress: Progress) -> Attempts:
        poses: Any = states.poses
        work = progress(
            zip(poses, states.frames, wanted, strict=True), "Editing scenes", len(states)
        )
        frames, edits = zip(*(search(*one) for one in work), strict=True)
        return attempt(agent, states, wanted, np.stack(frames), list(edits))

    return Explainer(method, {"settings": settings.model_dump()})
