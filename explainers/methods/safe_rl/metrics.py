"""Measure attempts, on the whole gray levels that people are shown."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explainers.agents.convolutional import PixelAgent
from explainers.methods.safe_rl.attempts import Attempts
from explainers.methods.safe_rl.judging import valid_under_noise, valid_when_shifted
from explainers.methods.safe_rl.perceptual import Backbone
from explainers.methods.safe_rl.realism import Realism
from explainers.tasks.pixels.gray_levels import changes
from explainers.tasks.pixels.task import PixelTask

MIN_REALISM = 0.8


@dataclass(frozen=True)
class Ruler:
    task: PixelTask
    agent: PixelAgent
    realism: Realism
    backbone: Backbone | None = None

    def each(self, tried: Attempts) -> dict[str, Any]:
        """By metric, a value for every attempt. `kept` is whether it is fit to show to people."""
        agent, wanted, changed = (
            self.agent,
            tried.wanted,
            changes(tried.states.frames, tried.frames),
        )
        values = {
            "validity": tried.reached == wanted,
            "validity_shifted": valid_when_shifted(agent, tried.frames, wanted),
            "validity_noisy": valid_under_noise(agent, tried.frames, wanted),
            "validity_visible": tried.reached_visible == wanted,
            "proximity": changed.mean(axis=(1, 2, 3)),
            "sparsity": (changed > 0).mean(axis=(1, 2, 3)),
            "realism": self.realism(tried.states.frames, tried.frames),
        }
        if self.task.road and tried.states.poses is not None:
            ego = self.task.road.camera.ego_pixels(tried.states.poses)
            values["ego_intact"] = ~(ego & (changed > 0)).any(axis=(1, 2, 3))
        is_sound = values["validity"] & values["validity_visible"] & values.get("ego_intact", True)
        return values | {"kept": is_sound & (values["realism"] >= MIN_REALISM)}

    def means(self, tried: Attempts, each: dict[str, Any] | None = None) -> dict[str, Any]:
        means = {name: float(np.mean(own)) for name, own in (each or self.each(tried)).items()}
        if self.backbone is None:
            return means
        distances = self.backbone.distances(tried.states.frames, tried.frames)
        return means | distances | {"backbone": self.backbone.name}
