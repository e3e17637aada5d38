"""Draw the farm's plot from the side: the weather, the plant, and the water in the soil."""

import math

from PIL import Image, ImageDraw

from explainers.core.words import Phrase, capitalised, phrase
from explainers.rendering import pen
from explainers.rendering.footage import WIDE_SCENE
from explainers.rendering.lettering import Lettering
from explainers.tasks.farm import plant
from explainers.tasks.farm.plant import Plot
from explainers.tasks.farm.weather import Day

SCALE = 2  # Drawn large and shrunk, for smooth edges. Coordinates below are the final ones.
WIDTH, HEIGHT = WIDE_SCENE
GROUND_Y, STEM_X = 196, 140
TANK = (236, 30, 262, 222)
SKY, RAIN_SKY, SOIL, WATER = "#d9eefc", "#b9c6d1", "#7a5636", "#2f7fd1"
HEALTHY, SICK, DEAD = (46, 139, 61), (196, 170, 50), (112, 84, 52)
GREEN_FRUIT, RIPE_FRUIT, ROTTEN_FRUIT = "#9ccc4f", "#dc2f22", "#3d2b22"


class _Canvas:
    def __init__(self, colour: str, lettering: Lettering) -> None:
        self._lettering = lettering
        self.image = Image.new("RGB", (WIDTH * SCALE, HEIGHT * SCALE), colour)
        self._draw = ImageDraw.Draw(self.image)

    def box(self, corners: tuple[float, ...], fill: str | None, outline: str | None = None) -> None:
        self._draw.rectangle([c * SCALE for c in corners], fill, outline, 2 * SCALE)

    def oval(self, x: float, y: float, rx: float, ry: float, fill: str | tuple[int, ...]) -> None:
        self._draw.ellipse([c * SCALE for c in (x - rx, y - ry, x + rx, y + ry)], fill)

    def line(
        self, points: list[tuple[float, float]], fill: str | tuple[int, ...], width: int
    ) -> None:
        scaled = [(x * SCALE, y * SCALE) for x, y in points]
        self._draw.line(scaled, fill, width * SCALE, joint="curve")

    def text(
        self, x: float, y: float, what: object, width: int, ink: str = pen.INK, anchor: str = "lm"
    ) -> None:
        text = self._lettering.words.say(what)
        line = self._lettering.line(text, width * SCALE, 21 * SCALE)
        line.draw(self.image, (x * SCALE, y * SCALE), ink, anchor)


def draw_plot(
    plot: Plot, weather: Day, watering_l: float, phase: float, lettering: Lettering
) -> Image.Image:
    """`phase` runs from 0 to 1 through the day, and moves the drops."""
    canvas = _Canvas(RAIN_SKY if weather.rain_l else SKY, lettering)
    _weather(canvas, weather, phase)
    canvas.box((0, GROUND_Y, WIDTH, HEIGHT), SOIL)
    _plant(canvas, plot)
    _watering(canvas, watering_l, phase)
    state = capitalised(lettering.words.say(condition(plot)))
    canvas.text(8, (GROUND_Y + HEIGHT) / 2, state, 216, pen.PAPER)
    _tank(canvas, plot.soil_l)
    return canvas.image.reduce(SCALE)


def condition(plot: Plot) -> Phrase:
    stage = phrase(f"farm.{plant.STAGES[plot.stage].replace(' ', '_')}")
    if plot.cause_of_death:
        return phrase(f"farm.dead_{plot.cause_of_death.replace(' ', '_')}")
    if plot.harvested:
        return phrase("farm.harvested")
    if plot.sickness > 0.1:
        return phrase("farm.sick", stage=stage)
    if plot.ripe_days > 1:
        return phrase("farm.ripe_days", count=plot.ripe_days)
    return phrase("farm.ripe_one_day") if plot.ripe_days else stage


def _weather(canvas: _Canvas, weather: Day, phase: float) -> None:
    if weather.rain_l:
        for x, y in ((22, 26), (38, 19), (54, 26)):
            canvas.oval(x, y, 16, 12, "#6d7a86")
        for x in range(14, 70, 12):
            top = 38 + (phase * 60 + x * 7) % 22
            canvas.line([(x, top), (x - 2, top + 7)], WATER, 2)
        canvas.text(8, 104, phrase("farm.rain"), 96)
    else:
        for angle in (i * math.pi / 4 for i in range(8)):
            ray = [(36 + r * math.cos(angle), 34 + r * math.sin(angle)) for r in (20, 27)]
            canvas.line(ray, "#f0a400", 3)
        canvas.oval(36, 34, 16, 16, "#ffc81f")
    canvas.text(8, 80, phrase("farm.temperature", degrees=f"{weather.mean_c:.0f}"), 96)


def _plant(canvas: _Canvas, plot: Plot) -> None:
    droop = 1.0 if plot.cause_of_death else min(plot.sickness, 1.0)
    faded = tuple(round(a + (b - a) * droop) for a, b in zip(HEALTHY, SICK, strict=True))
    colour = DEAD if plot.cause_of_death else faded
    height = 14 + 150 * plot.height_cm / plant.MAX_HEIGHT_CM

    def along(share: float) -> tuple[float, float]:
        bend = droop * share**3 * height
        return STEM_X + 0.3 * bend, GROUND_Y - share * height + 0.25 * bend

    canvas.line([along(i / 10) for i in range(11)], colour, 5)
    nodes = [along(1 - i * 22 / height) for i in range(int(height // 26) + 1)]
    for x, y in nodes:
        for side in (-1, 1):
            canvas.oval(
                x + side * (17 - 7 * droop), y + 12 * droop, 15 - 8 * droop, 6 + 6 * droop, colour
            )
    spots = [(x + (-1) ** i * 13, y + 13) for i, (x, y) in enumerate(nodes[:-1])]
    if plant.STAGES[plot.stage] == "in bloom":
        for x, y in spots:
            canvas.oval(x, y, 5, 5, "#ffd21f")
    elif plot.stage >= plant.RIPE - 1 and not plot.harvested:
        ripe = RIPE_FRUIT if plot.stage == plant.RIPE else GREEN_FRUIT
        for x, y in spots[: 1 + plot.fruits // 2]:
            canvas.oval(x, y, 9, 8, ROTTEN_FRUIT if plot.cause_of_death else ripe)


def _watering(canvas: _Canvas, litres: float, phase: float) -> None:
    """A drop for each litre."""
    for drop in range(round(litres)):
        fall = (phase * 2 + drop * 0.37) % 1
        canvas.oval(184 + drop % 5 * 9, GROUND_Y - 66 + 60 * fall, 3, 5, WATER)


def _tank(canvas: _Canvas, soil_l: float) -> None:
    left, top, right, bottom = TANK

    def level(litres: float) -> float:
        return bottom - (bottom - top) * litres / plant.CAPACITY_L

    canvas.box((left - 8, 0, WIDTH, HEIGHT), pen.PALE)
    canvas.text((left - 8 + WIDTH) / 2, 15, phrase("farm.soil"), 116, anchor="mm")
    canvas.box(TANK, pen.PAPER)
    canvas.box((left, level(soil_l), right, bottom), WATER)
    canvas.box(TANK, None, pen.INK)
    for litres, limit, y in ((plant.WATERLOGGED_L, "wet", 80), (plant.WILTING_L, "dry", 221)):
        canvas.line([(left, level(litres)), (WIDTH - 2, level(litres))], pen.FAULT, 2)
        canvas.text(right + 5, y, phrase(f"farm.too_{limit}"), 80, pen.FAULT)
    canvas.text(right + 6, 150, phrase("farm.litres", litres=f"{soil_l:.0f}"), 80)
