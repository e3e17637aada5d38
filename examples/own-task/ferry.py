"""A task of one's own: a ferry crosses a river between rocks. `ferry.yaml` describes it."""

from typing import Any

import gymnasium
import numpy as np
from PIL import Image, ImageDraw

WIDTH, HEIGHT, ROCK, FERRY = 360, 240, 16, 7


class Ferry(gymnasium.Env[Any, Any]):
    """It observes its place, its drift, and the way to the next rock."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}
    observation_space = gymnasium.spaces.Box(-WIDTH, WIDTH, (5,))
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.place, self.drift = np.array([10.0, HEIGHT / 2]), 0.0
        self.rocks = np.c_[[110, 200, 290], self.np_random.uniform(80, 160, 3)]
        return self._observe(), {}

    def step(self, action: Any) -> Any:
        self.drift = 0.95 * self.drift + 0.15 * (int(action) - 1)
        self.place = self.place + np.array([3, self.drift])
        is_wrecked = np.linalg.norm(self.rocks - self.place, axis=1).min() < ROCK + FERRY
        has_arrived = self.place[0] >= WIDTH - 10
        reward = -1.0 if is_wrecked else float(has_arrived)
        return self._observe(), reward, bool(is_wrecked or has_arrived), False, {}

    def render(self) -> Any:
        draw = ImageDraw.Draw(picture := Image.new("RGB", (WIDTH, HEIGHT), "#9cc9e8"))
        draw.rectangle((WIDTH - 10, 0, WIDTH, HEIGHT), "#7fa66b")
        for rock in self.rocks:
            draw.circle(tuple(rock), ROCK, "#4a4f55")
        draw.circle(tuple(self.place), FERRY, "#ffd21f", "black")
        return np.asarray(picture)

    def _observe(self) -> Any:
        ahead = self.rocks[self.rocks[:, 0] > self.place[0] - ROCK]
        rock = ahead[0] - self.place if len(ahead) else (WIDTH, 0)
        return np.array([*self.place, self.drift, *rock], np.float32)


gymnasium.register("Ferry-v0", f"{__name__}:Ferry")


def pilot(observation: Any) -> int:
    """An agent for it, which steers away from a rock only when that is near."""
    *_, ahead, aside = observation
    return 1 if ahead > 55 or abs(aside) > 30 else 0 if aside > 0 else 2
