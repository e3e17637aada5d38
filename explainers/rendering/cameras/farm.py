"""Farm footage: a decision is a day."""

import math
from collections.abc import Sequence

from PIL import Image

from explainers.core.words import phrase
from explainers.rendering.cameras.farm_picture import condition, draw_plot
from explainers.rendering.footage import WIDE_SCENE, Footage
from explainers.rendering.lettering import Lettering
from explainers.tasks.actions import Actions
from explainers.tasks.farm.plant import (
    CAPACITY_L,
    CAUSES_OF_DEATH,
    HARVEST,
    STAGES,
    WATERLOGGED_L,
    WILTING_L,
    Plot,
)
from explainers.tasks.farm.task import Farm
from explainers.tasks.protocol import Moment, Task, reach


def film_farm(
    task: Farm, seed: int, prefix: Actions, sequences: Sequence[Actions], lettering: Lettering
) -> list[Footage]:
    start = reach(task, seed, prefix)
    return [FarmFootage(task, start, actions, lettering) for actions in sequences]


class FarmFootage:
    scene_size = WIDE_SCENE

    def __init__(self, task: Farm, start: Moment, actions: Actions, lettering: Lettering) -> None:
        self._lettering, self._words = lettering, lettering.words
        limits = {"least": f"{WILTING_L:.0f}", "most": f"{WATERLOGGED_L:.0f}"}
        self.setting = self._words("farm_text.setting", **limits)
        moments = [start]
        for action in actions:
            if not (moments[-1].ended or moments[-1].failed):
                moments.append(task.after(moments[-1], action))
        self.judge: Task = task
        self.end, self.steps = moments[-1], len(moments) - 1
        self.length = float(self.steps)
        self._plots: list[Plot] = [moment.state for moment in moments]
        self.notes = {
            step: self._words("farm.not_ripe")
            for step, (action, plot) in enumerate(zip(actions, self._plots[1:], strict=False))
            if task.watering.litres(action) is HARVEST and not plot.harvested
        }

    def scene(self, time: float) -> Image.Image:
        plot = self._at(time)
        if time >= self.length or time == int(time):
            return draw_plot(plot, plot.season[plot.day], 0, 0, self._lettering)
        step, share = int(time), time % 1
        later = self._plots[step + 1]
        between = plot._replace(
            soil_l=plot.soil_l + share * (later.soil_l - plot.soil_l),
            sickness=plot.sickness + share * (later.sickness - plot.sickness),
        )
        return draw_plot(between, later.season[later.day], later.watered_l, share, self._lettering)

    def gauge(self, time: float) -> str:
        day = self._at(math.ceil(time)).day  # A decision's water falls on the next day.
        return self._words("farm.day", number=day)

    def describe(self, time: float) -> str:
        plot = self._at(time)
        weather = plot.season[plot.day]
        rain = "farm_text.rain" if weather.rain_l else "farm_text.no_rain"
        return self._words(
            "farm_text.scene",
            number=plot.day,
            degrees=f"{weather.mean_c:.0f}",
            rain=phrase(rain, litres=f"{weather.rain_l:.0f}"),
            litres=f"{plot.soil_l:.0f}",
            plant=condition(plot),
        )

    def rehearse(self) -> list[str]:
        plot = self._plots[0]._replace(soil_l=CAPACITY_L)
        plots = [plot._replace(stage=n, sickness=s) for n in range(len(STAGES)) for s in (0, 0.5)]
        plots += [plot._replace(cause_of_death=cause) for cause in CAUSES_OF_DEATH]
        plots += [plot._replace(ripe_days=days) for days in (1, 10)]
        for one in (*plots, plot._replace(harvested=True)):
            draw_plot(one, plot.season[0]._replace(rain_l=1.0), 0, 0, self._lettering)
        return [self._words("farm.not_ripe")]

    def is_plain_to_see(self, since: float) -> bool:
        return True

    def _at(self, time: float) -> Plot:
        return self._plots[min(int(time), self.steps)]
