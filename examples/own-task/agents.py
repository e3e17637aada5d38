"""Three small agents, each with a flaw that a study could teach."""

from typing import Any

LEFT, DOWN, RIGHT, UP = range(4)
TURN_LEFT, TURN_RIGHT, FORWARD = range(3)
WALL, GOAL, LAVA = 2, 8, 9


def pole(observation: Any) -> int:
    """For CartPole-v1. It balances well, but loses its head when the pole swings fast."""
    place, speed, angle, turning = observation
    if abs(turning) > 0.5 and abs(angle) < 0.03:
        return int(turning < 0)
    return int(0.1 * place + 0.3 * speed + 4 * angle + 0.6 * turning > 0)


def skater(square: int) -> int:
    """For FrozenLake-v1. It plays as well as can be, except on two squares."""
    best = [LEFT, UP, UP, UP, LEFT, LEFT, LEFT, LEFT, UP, DOWN, LEFT, LEFT, LEFT, RIGHT, DOWN, LEFT]
    return {4: DOWN, 10: RIGHT}.get(square, best[square])
