"""Colour and enlarge gray frames, and mark where they differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw
from scipy import ndimage

from explainers.rendering.observations import pong
from explainers.tasks.highway.dynamics import LANE_WIDTH_M
from explainers.tasks.pixels.gray_levels import VISIBLE_LEVELS, changes
from explainers.tasks.pixels.highway import Highway
from explainers.tasks.pixels.task import Frames, PixelTask, Poses

# Gray levels and their colours. Levels in between are blended, so no change is hidden.
ROAD = {0: "#000000", 59: "#2f7fe0", 99: "#3b424b", 176: "#b5dcff", 254: "#ffffff"}
EGO = {0: "#000000", 59: "#f2a900", 99: ROAD[99], 132: "#ffe14d", 254: "#ffffff"}
GAME = {0: "#05060f", 60: "#1c2f7a", 110: "#1f9e89", 160: "#d8e219", 230: "#ffffff"}
# Shrinking Pong's screen smears its ball into faint pixels, so a little light is shown as white.
COURT = {0: "#000000", pong.BACKGROUND: "#16224a", 104: "#8e9cc8", 135: "#ffffff"}
SURROUND = {0: "#000000", pong.BACKGROUND: COURT[pong.BACKGROUND], 255: "#8a93a6"}
OWN_PADDLE = COURT | {
    104: "#2c9c55",
    135: "#4cf07f",
    pong.PADDLE + pong.GLOW: "#4cf07f",
    185: "#ffffff",
}
UNSEEN, CHANGE, SALIENT = "#252a31", "#ff4fd8", "#ff7a1a"
VERGE_M = 2.0
JOIN_PX = 2

Box = tuple[slice, slice]
Colours = NDArray[np.uint8]
"""(height, width, 3)"""


def coloured(task: PixelTask, frame: Frames, poses: Poses | None) -> Colours:
    if task.name == "pong":
        colours, own = _palette(SURROUND)[frame], (pong.FIELD, pong.OWN_COLUMNS)
        colours[pong.FIELD] = _palette(COURT)[frame[pong.FIELD]]
        colours[own] = _palette(OWN_PADDLE)[frame[own]]
        return colours
    if task.road is None or poses is None:
        return _palette(GAME)[frame]
    is_ego = task.road.camera.ego_pixels(poses)[..., None]
    return np.where(is_ego, _palette(EGO)[frame], _palette(ROAD)[frame])


def with_saliency(colours: Colours, saliency: Any) -> Colours:
    """What is salient glows and the rest is dimmed, so that it does not rest on hue alone."""
    weight = saliency[..., None]
    lit = colours * (0.45 + 0.55 * weight) + 0.55 * weight * np.array(ImageColor.getrgb(SALIENT))
    return lit.clip(0, 255).astype(np.uint8)


def changed_boxes(original: Frames, counterfactual: Frames) -> list[Box]:
    """Around each patch of visible change in one frame."""
    is_changed = changes(original, counterfactual) >= VISIBLE_LEVELS
    patches, _ = ndimage.label(ndimage.maximum_filter(is_changed, JOIN_PX), np.ones((3, 3)))
    return ndimage.find_objects(patches * is_changed)


@dataclass(frozen=True)
class Window:
    """The rows of a frame that are shown. They may reach beyond it."""

    top: int
    height: int


def window(task: PixelTask, poses: Poses | None) -> Window:
    """The agent's view follows it from lane to lane. For people, the highway stands still."""
    if not isinstance(task.road, Highway) or poses is None:
        return Window(0, task.size[0])
    scaling, lanes = task.road.camera.scaling, task.road.settings.lanes_count
    above = round((LANE_WIDTH_M / 2 + VERGE_M) * scaling)
    height = round((lanes * LANE_WIDTH_M + 2 * VERGE_M) * scaling)
    return Window(-above - int(task.road.corners(poses)[0]), height)


def enlarged(
    task: PixelTask, colours: Colours, view: Window, scale: float, boxes: list[Box], line: int = 2
) -> Image.Image:
    """The rows in `view` at `scale`, with an outline `line` pixels thick around each box."""
    width = colours.shape[1]
    canvas = Image.new("RGB", (width, view.height), UNSEEN)
    canvas.paste(Image.fromarray(colours), (0, -view.top))
    size = round(width * scale), round(view.height * scale)
    image = canvas.resize(size, Image.Resampling.NEAREST if scale >= 1 else Image.Resampling.BOX)
    draw = ImageDraw.Draw(image)
    for rows, columns in boxes:
        left, top = columns.start * scale, (rows.start - view.top) * scale
        right, bottom = columns.stop * scale, (rows.stop - view.top) * scale
        reach = line + 2
        corners = left - reach, top - reach, right + reach - 1, bottom + reach - 1
        draw.rounded_rectangle(corners, reach, outline=CHANGE, width=line)
    return image


def _palette(stops: dict[int, str]) -> Colours:
    colours = np.array([ImageColor.getrgb(colour) for colour in stops.values()])
    channels = [np.interp(np.arange(256), list(stops), channel) for channel in colours.T]
    return np.stack(channels, axis=1).round().astype(np.uint8)
