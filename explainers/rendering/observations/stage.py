"""One frame as participants see it: enlarged, turned upright, and with the agent named."""

import cmath
import math
from dataclasses import dataclass

from PIL import Image, ImageDraw

from explainers.rendering import pen
from explainers.rendering.lettering import Lettering
from explainers.rendering.observations import pong
from explainers.rendering.observations.pictures import (
    Box,
    Colours,
    Window,
    coloured,
    enlarged,
    window,
)
from explainers.tasks.highway.dynamics import CAR_LENGTH_M
from explainers.tasks.pixels.highway import Highway
from explainers.tasks.pixels.task import Frames, PixelTask, Poses

NAME_PX, OUTLINE_PX, BALL_RING_PX = 19, 4, 21
YELLOW = "#ffe14d"


@dataclass(frozen=True)
class Shot:
    """A frame, ready to be drawn."""

    frame: Frames
    colours: Colours
    window: Window
    heading: float
    """On a road, that of the agent's car, in radians clockwise from the frame's right."""


def shot_of(task: PixelTask, frame: Frames, poses: Poses | None) -> Shot:
    heading = 0.0 if poses is None else float(poses[0, 2])
    return Shot(frame, coloured(task, frame, poses), window(task, poses), heading)


@dataclass(frozen=True)
class Stage:
    task: PixelTask
    lettering: Lettering
    room: tuple[int, int]
    """The width and height that a scene may take."""

    @property
    def is_turned(self) -> bool:
        """Whether frames are turned so that the road runs upwards, and left means left."""
        return isinstance(self.task.road, Highway)

    @property
    def car_turns(self) -> bool:
        """Whether the agent drives in several directions, so that its sides need a key."""
        return self.task.road is not None and not self.is_turned

    def draw(self, shot: Shot, boxes: list[Box]) -> Image.Image:
        size = shot.colours.shape[1], shot.window.height
        width, height = size[::-1] if self.is_turned else size
        most = min(self.room[0] / width, self.room[1] / height)
        scale = math.floor(2 * most) / 2 if most >= 1 else most
        image = enlarged(self.task, shot.colours, shot.window, scale, boxes, OUTLINE_PX)
        if self.is_turned:
            image = image.transpose(Image.Transpose.ROTATE_90)
        if road := self.task.road:
            x, y = (metres * road.camera.scaling for metres in road.camera.reach_m)
            x, y = int(x) * scale, (int(y) - shot.window.top) * scale
            if self.is_turned:
                self._name(image, (y, image.height - x), pen.INK, YELLOW)
            else:  # On the car it would hide which way that points.
                behind = cmath.rect(CAR_LENGTH_M / 2 * road.camera.scaling * scale, shot.heading)
                behind += cmath.rect(0.7 * NAME_PX, shot.heading)
                self._name(image, (x - behind.real, y - behind.imag), YELLOW, pen.INK)
        elif self.task.name == "pong":
            self._mark_court(image, pong.read_court(shot.frame), scale)
        return image

    def _mark_court(self, image: Image.Image, court: pong.Court, scale: float) -> None:
        """The ball is a pixel or two, which a phone would all but hide without a ring."""
        for row, column in court.balls:
            middle = (column + 0.5) * scale, (row + 0.5) * scale
            ImageDraw.Draw(image).circle(middle, BALL_RING_PX, outline=YELLOW, width=3)
        if court.own_paddle is not None:
            beside = (pong.OWN_COLUMNS.stop * scale + image.width) / 2
            self._name(image, (beside, (court.own_paddle + 0.5) * scale), YELLOW, pen.INK)

    def _name(self, image: Image.Image, at: tuple[float, float], ink: str, edge: str) -> None:
        name = self.lettering.line(self.lettering.words("general.ai"), 44, NAME_PX, bold=True)
        name.draw(image, at, ink, stroke_width=2, stroke_fill=edge)
