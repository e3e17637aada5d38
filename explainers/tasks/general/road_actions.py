"""The ego car's actions, in words for people."""

from collections.abc import Sequence

from explainers.tasks.actions import ActionName, Choices

# By highway-env's names, in its order.
ACTION_NAMES = {
    "LANE_LEFT": ActionName("left", "Move left"),
    "IDLE": ActionName("idle", "Carry on"),
    "LANE_RIGHT": ActionName("right", "Move right"),
    "FASTER": ActionName("faster", "Speed up"),
    "SLOWER": ActionName("slower", "Slow down"),
}


def highway_actions(names: Sequence[str] = tuple(ACTION_NAMES)) -> Choices:
    return Choices([ACTION_NAMES[name] for name in names], idle=names.index("IDLE"))
