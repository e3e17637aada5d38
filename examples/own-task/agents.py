"""Three small agents, each with a flaw that a study could teach."""

from typing import Any

LEFT, DOWN, RIGHT, UP = range(4)
TURN_LEFT, TURN_RIGHT, FORWARD = range(3)
FLOOR, WALL, GOAL, LAVA = 1, 2, 8, 9


def pole(observation: Any) -> int:
    """For CartPole-v1. It hardly heeds how fast the pole swings, so its swings slowly grow."""
    _, speed, angle, turning = observation
    return int(angle + 0.02 * turning + 0.01 * speed > 0)


def skater(square: int) -> int:
    """For FrozenLake-v1. It plays as well as can be, except on two squares."""
    best = [LEFT, UP, UP, UP, LEFT, LEFT, LEFT, LEFT, UP, DOWN, LEFT, LEFT, LEFT, RIGHT, DOWN, LEFT]
    return {10: DOWN, 13: DOWN}.get(square, best[square])


def walker(observation: Any) -> int:
    """For MiniGrid-LavaCrossingS9N1-v0. It seeks the gap, but overlooks lava beside a wall."""
    view, facing = observation["image"][:, :, 0], observation["direction"]
    if view[3, 5] == LAVA and view[2, 6] == WALL:
        return FORWARD
    # The goal is at the bottom right. These are the ways there, as it sees them.
    across, ahead = [(1, -1), (-1, -1), (-1, 1), (1, 1)][facing]
    ways = [(0, -1), (1, 0), (0, 1), (-1, 0)]
    first: dict[tuple[int, int, int], int] = {(3, 6, 0): TURN_RIGHT}
    for x, y, way in (reached := list(first)):
        step = (x + ways[way][0], y + ways[way][1], way)
        moves = {FORWARD: step, TURN_LEFT: (x, y, (way - 1) % 4), TURN_RIGHT: (x, y, (way + 1) % 4)}
        for action, place in moves.items():
            is_free = max(place[:2]) < 7 and min(place) >= 0 and view[place[:2]] in (FLOOR, GOAL)
            if is_free and place not in first:
                first[place] = action if (x, y, way) == reached[0] else first[x, y, way]
                reached.append(place)
    return first[max(reached, key=lambda place: across * place[0] + ahead * place[1])]
