"""Several copies of an Atari game for Stable-Baselines3, on ale-py's threaded vector environment.

Its frames are within one gray level of `PixelTask.make_env`'s, and a seed starts another episode
there. So it serves for training, while agents are scored and explained on `make_env`.
"""

from typing import Any

import cv2
import gymnasium
import numpy as np
from ale_py.vector_env import AtariVectorEnv
from stable_baselines3.common.vec_env import VecEnv

from explainers.tasks.pixels.atari import FRAME_SKIP, MAX_FRAMES, SIDE
from explainers.tasks.pixels.task import STACK, Frames, PixelTask

ARGUMENTS = {"max_num_frames_per_episode", "repeat_action_probability"}
"""Those of a game's `env_config` that the vector environment knows."""


class AtariGames(VecEnv):
    """As `make_env(training=True)`: a lost life ends the episode, and rewards are their sign."""

    def __init__(self, task: PixelTask, count: int, **options: Any) -> None:
        """`options` are `AtariVectorEnv`'s."""
        settings = {"max_num_frames_per_episode": MAX_FRAMES, **task.env_config, **options}
        self._games = AtariVectorEnv(
            task.name.replace("-", "_"),
            count,
            autoreset_mode="SameStep",
            img_height=SIDE,
            img_width=SIDE,
            stack_num=STACK,
            frameskip=FRAME_SKIP,
            # In gray it would take the brighter of two frames after losing their colours, not
            # before, and whatever moves would have edges up to 38 levels darker.
            grayscale=False,
            **settings,
        )
        frames = gymnasium.spaces.Box(0, 255, (STACK, SIDE, SIDE), np.uint8)
        super().__init__(count, frames, self._games.single_action_space)

    def reset(self) -> Frames:
        seed = self._seeds[0]
        self._reset_seeds()
        colours, info = self._games.reset(seed=None if seed is None else seed % 2**30)
        self._lives = info["lives"]
        return _gray(colours)

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        colours, rewards, terminated, truncated, info = self._games.step(self._actions)
        frames, is_over = _gray(colours), terminated | truncated
        # Its own `episodic_life` would start a new game with each life.
        is_lost, self._lives = (info["lives"] < self._lives) & ~is_over, info["lives"]
        infos: list[dict[str, Any]] = [{} for _ in frames]
        for i in np.flatnonzero(is_over):
            infos[i]["terminal_observation"] = _gray(info["final_obs"][i])
            infos[i]["TimeLimit.truncated"] = not terminated[i]
        return frames, rewards.astype(np.float32), is_over | is_lost, infos

    def close(self) -> None:
        self._games.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._games, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("The games are not Python objects.")

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("The games are not Python objects.")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _gray(colours: Any) -> Frames:
    gray = cv2.cvtColor(colours.reshape(-1, SIDE, 3), cv2.COLOR_RGB2GRAY)
    return np.asarray(gray, np.uint8).reshape(colours.shape[:-1])
