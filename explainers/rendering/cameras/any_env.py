"""Footage of any environment, from the pictures that it renders itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from explainers.core.errors import ExplainerError
from explainers.core.words import Words, joined
from explainers.rendering import pen
from explainers.rendering.footage import WIDE_SCENE, Footage
from explainers.rendering.lettering import Lettering
from explainers.tasks.actions import Actions
from explainers.tasks.general import roads
from explainers.tasks.general.task import GeneralTask
from explainers.tasks.protocol import Moment, Task, reach

MAX_NUMBERS_READ_OUT = 12


def film_frames(
    task: GeneralTask,
    seed: int,
    prefix: Actions,
    sequences: Sequence[Actions],
    lettering: Lettering,
) -> list[Footage]:
    """Each is played from the seed, because an environment that has drawn cannot be copied."""
    return [FrameFootage(task, seed, prefix, actions, lettering.words) for actions in sequences]


class FrameFootage:
    scene_size = WIDE_SCENE

    def __init__(
        self, task: GeneralTask, seed: int, prefix: Actions, actions: Actions, words: Words
    ) -> None:
        self._words, self.setting = words, words("frames_text.setting", name=task.name)
        self.judge: Task = task
        self.notes: dict[int, str] = {}
        env = task.source.build_for_pictures()
        *_, start = task.play_straight(env, seed, prefix)
        self._shots: list[list[Image.Image]] = [[_picture(env)]]
        if np.ptp(np.asarray(env.render())) == 0:
            raise ExplainerError(f"{task.name} renders only blank pictures. Use --no-render.")
        self._moments = [start]
        between: list[Image.Image] = []
        watch = partial(_drawn_after, env, between)
        with roads.watching_physics(env, watch) if roads.is_road(env) else nullcontext():
            for moment in task.carry_on(env, start, actions):
                self._moments.append(moment)
                self._shots.append([*between[:-1], _picture(env)])
                between.clear()
        self.steps = len(self._moments) - 1
        self.length = float(self.steps)
        if task.source.is_by_id:
            env.close()
        self.end = reach(task, seed, prefix + actions[: self.steps])  # This one can be branched.
        task.check_alike(seed, self.end, self._moments[-1])

    def scene(self, time: float) -> Image.Image:
        """Between two of the environment's pictures, one fades into the next."""
        if time >= self.length:
            return self._shots[-1][-1]
        step = int(time)
        pictures = [self._shots[step][-1], *self._shots[step + 1]]
        index, share = divmod((time - step) * (len(pictures) - 1), 1)
        return Image.blend(pictures[int(index)], pictures[int(index) + 1], share)

    def gauge(self, time: float) -> str:
        return self._words("frames.step", number=self._at(time).number)

    def describe(self, time: float) -> str:
        moment = self._at(time)
        facts = {"number": moment.number, "reward": f"{moment.reward:.3g}"}
        with suppress(TypeError, ValueError):
            numbers = np.asarray(moment.observation, dtype=float).ravel()
            if 0 < len(numbers) <= MAX_NUMBERS_READ_OUT:
                listed = joined("general.comma", (f"{n:.3g}" for n in numbers))
                return self._words("frames_text.scene_observed", numbers=listed, **facts)
        return self._words("frames_text.scene", **facts)

    def rehearse(self) -> list[str]:
        return []

    def is_plain_to_see(self, since: float) -> bool:
        return True

    def _at(self, time: float) -> Moment:
        return self._moments[min(int(time), self.steps)]


def _picture(env: Any) -> Image.Image:
    picture = Image.fromarray(np.asarray(env.render(), dtype=np.uint8)).convert("RGB")
    inner = (WIDE_SCENE[0] - 2, WIDE_SCENE[1] - 2)
    fitted = ImageOps.pad(picture, inner, Image.Resampling.LANCZOS, pen.PALE)
    return ImageOps.expand(fitted, 1, pen.MUTED)


@contextmanager
def _drawn_after(env: Any, pictures: list[Image.Image]) -> Iterator[None]:
    yield
    pictures.append(_picture(env))
