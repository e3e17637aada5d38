"""The ego car's actions, in words for people."""

from explainers.tasks.protocol import ActionName

# By highway-env's names, in its order.
ACTION_NAMES = {
    "LANE_LEFT": ActionName("left", "Move left"),
    "IDLE": ActionName("idle", "Carry on"),
    "LANE_RIGHT": ActionName("right", "Move right"),
    "FASTER": ActionName("faster", "Speed up"),
    "SLOWER": ActionName("slower", "Slow down"),
}
