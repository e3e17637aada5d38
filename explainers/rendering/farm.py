"""Farm footage: a decision is a day."""

import math
from collections.abc import Sequence
from functools import reduce

from PIL import Image

from explainers.rendering.footage import WIDE_SCENE, Footage
from explainers.rendering.plot import condition, draw_plot
from explainers.tasks.actions import Actions
from explainers.tasks.farm.plant import HARVEST, WATERLOGGED_L, WILTING_L, Plot
from explainers.tasks.farm.task import Farm
from explainers.tasks.protocol import Moment, Task


def film_farm(
    task: Farm, seed: int, prefix: Actions, sequences: Sequence[Actions]
) -> list[Footage]:
    start = reduce(task.after, prefix, task.start(seed))
    return [FarmFootage(task, start, actions) for actions in sequences]


class FarmFootage:
    scene_size = WIDE_SCENE
    setting = (
        "A tomato plant that a program looks after, with one decision a day. It sickens while the "
        f"soil holds under {WILTING_L:.0f} or over {WATERLOGGED_L:.0f} litres, and ripe fruit rots."
    )

    def __init__(self, task: Farm, start: Moment, actions: Actions) -> None:
        moments = [start]
        for action in actions:
            if not (moments[-1].ended or moments[-1].failed):
                moments.append(task.after(moments[-1], action))
        self.judge: Task = task
        self.end, self.steps = moments[-1], len(moments) - 1
        self.length = float(self.steps)
        self._plots: list[Plot] = [moment.state for moment in moments]
        self.notes = {
            step: "not ripe"
            for step, (action, plot) in enumerate(zip(actions, self._plots[1:], strict=False))
            if task.watering.litres(action) is HARVEST and not plot.harvested
        }

    def scene(self, time: float) -> Image.Image:
        plot = self._at(time)
        if time >= self.length or time == int(time):
            return draw_plot(plot, plot.season[plot.day], 0, 0)
        step, share = int(time), time % 1
        later = self._plots[step + 1]
        between = plot._replace(
            soil_l=plot.soil_l + share * (later.soil_l - plot.soil_l),
            sickness=plot.sickness + share * (later.sickness - plot.sickness),
        )
        return draw_plot(between, later.season[later.day], later.watered_l, share)

    def gauge(self, time: float) -> str:
        return f"Day {self._at(math.ceil(time)).day}"  # A decision's water falls on the next day.

    def describe(self, time: float) -> str:
        plot = self._at(time)
        weather = plot.season[plot.day]
        rain = f"{weather.rain_l:.0f} litres of rain" if weather.rain_l else "no rain"
        return (
            f"Day {plot.day}: {weather.mean_c:.0f} °C and {rain}. "
            f"The soil holds {plot.soil_l:.0f} litres. The plant: {condition(plot)}."
        )

    def is_plain_to_see(self, since: float) -> bool:
        return True

    def _at(self, time: float) -> Plot:
        return self._plots[min(int(time), self.steps)]
