"""The farm task. A moment's state is the plot."""

from dataclasses import replace
from typing import Any

import numpy as np

from explainers.tasks.actions import Action, Actions, ActionSpace
from explainers.tasks.failure_rules import FailureSpec, read_rule
from explainers.tasks.farm import plant
from explainers.tasks.farm.env import ENV_ID, FarmEnv, actions_for
from explainers.tasks.farm.weather import draw_season
from explainers.tasks.protocol import Moment
from explainers.tasks.shipped import shipped_description


class Farm:
    name = camera = engine = "farm"
    env_id = ENV_ID
    notice = signature = ""
    defaults = {"horizon": 10, "population": 100, "generations": 10}  # The paper's.

    def __init__(self, env_config: dict[str, Any], failure: FailureSpec | None = None) -> None:
        self.env_config, self.env_kwargs = env_config, {"config": env_config}
        self.watering = actions_for(env_config)
        self.actions: ActionSpace = self.watering
        self.description = shipped_description("farm")
        self.rule = read_rule(failure or "plant_death")
        self.rule.check_applies(self.start(0).info, self.name)

    def make_env(self) -> FarmEnv:
        return FarmEnv(self.env_config)

    def start(self, seed: int) -> Moment:
        plot = plant.sow(np.random.default_rng(seed))
        return Moment(plot, plant.observe(plot), plant.info(plot))

    def after(self, moment: Moment, action: Action) -> Moment:
        plot, result = plant.tend(moment.state, self.watering.litres(action))
        return moment.next(plot, action, result, self.rule)

    def resampled(self, moment: Moment, rng: np.random.Generator) -> Moment:
        """New weather from tomorrow on."""
        plot = moment.state
        season = draw_season(rng, past=plot.season[: plot.day + 1])
        return replace(moment, state=plot._replace(season=season))

    def fingerprint(self, moment: Moment) -> float:
        """The water given. So a harvest with nothing ripe is not a fix of its own."""
        return moment.state.watered_l

    def confirm(self, seed: int, actions: Actions, reached: Moment) -> None:
        """A plot cannot be changed, so there is nothing to doubt."""
