"""The roundabout's lanes, read from highway-env's own map."""

from functools import cache
from typing import Any

import numpy as np

from explainers.tasks.roundabout.dynamics import LANE, NOWHERE, Lanes
from explainers.tasks.screens import allow_drawing


@cache
def network() -> Any:
    """highway-env's `RoadNetwork`. No setting changes it."""
    allow_drawing()
    from highway_env.envs import RoundaboutEnv

    road: Any = RoundaboutEnv(
        {"observation": {"type": "AttributesObservation", "attributes": []}}
    ).road
    return road.network


@cache
def lane_number(start: str, end: str, side: int = 0) -> int:
    """The place in `lanes()` of the lane between two of the map's nodes.

    A node's name is a point of the compass; e for entry or x for exit; and off the ring, s where
    the bend meets the straight or r at the straight's far end.
    """
    return list(network().lanes_dict()).index((start, end, side))


@cache
def lanes() -> Lanes:
    graph, shapes = network().graph, network().lanes_dict()
    table = np.zeros(len(shapes), dtype=LANE).view(np.recarray)
    for lane, ((start, end, _), shape) in zip(table, shapes.items(), strict=True):
        _copy_shape(shape, lane)
        lane.leftmost = lane_number(start, end)
        lane.rightmost = lane.leftmost + len(graph[start][end]) - 1
        # Where the road forks, the way with more lanes is the ring.
        ways = sorted(graph.get(end, {}), key=lambda node: -len(graph[end][node]))
        lane.onward, lane.exit, *_ = [*(lane_number(end, node) for node in ways), NOWHERE, NOWHERE]
    return table.view(LANE, np.ndarray)


def _copy_shape(shape: Any, lane: Any) -> None:
    lane.length = shape.length
    if hasattr(shape, "radius"):
        lane.radius, lane.start_angle = shape.radius, shape.start_phase
        return
    lane.x, lane.y = shape.start
    lane.heading, (lane.cos_heading, lane.sin_heading) = shape.heading, shape.direction
    if hasattr(shape, "amplitude"):
        lane.swing_m, lane.swing_rad_per_m = shape.amplitude, shape.pulsation
        lane.swing_phase = shape.phase
