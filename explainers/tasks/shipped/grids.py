"""The toy-text tasks, MiniGrid and Atari games: each state in words."""

from typing import Any

from explainers.tasks.failure_rules import Step

NEIGHBOURS = {"Left": (0, -1), "Right": (0, 1), "Up": (-1, 0), "Down": (1, 0)}
LAKE_SQUARES = {b"S": "ice", b"F": "ice", b"H": "a hole", b"G": "the goal"}
TAXI_STOPS = ("red", "green", "yellow", "blue")
FACING = ("right", "down", "left", "up")


def frozen_lake(env: Any, observation: Any) -> str:
    row, column = divmod(int(env.s), env.ncol)

    def square(down: int, right: int) -> str:
        is_inside = 0 <= row + down < env.nrow and 0 <= column + right < env.ncol
        return LAKE_SQUARES[env.desc[row + down, column + right]] if is_inside else "the edge"

    if square(0, 0) != "ice":
        return f"The walker has reached {square(0, 0)}, {_place(row, column)}."
    around = " ".join(f"{name}: {square(*way)}." for name, way in NEIGHBOURS.items())
    return f"The walker is {_place(row, column)}. {around}"


def cliff_walk(env: Any, observation: Any) -> str:
    row, column = divmod(int(env.s), env.shape[1])
    return f"The walker is {_place(row, column)}. The cliff is row 4, from column 2 to column 11."


def taxi(env: Any, observation: Any) -> str:
    row, column, passenger, destination = env.decode(env.s)
    stops = [f"at the {name} stop, {_place(*env.locs[i])}" for i, name in enumerate(TAXI_STOPS)]
    return (
        f"The taxi is {_place(row, column)}. "
        f"The passenger is {[*stops, 'in the taxi'][passenger]}. "
        f"The destination is {stops[destination]}."
    )


def minigrid(env: Any, observation: Any) -> str:
    here, ahead, right = env.agent_pos, env.dir_vec, env.right_vec

    def square(way: Any) -> str:
        thing = env.grid.get(*(way + here))
        if thing is None:
            return "free"
        return (
            thing.type if thing.type in ("wall", "lava", "goal") else f"{thing.color} {thing.type}"
        )

    under, carried = square(0 * ahead), env.carrying
    return (
        f"Its mission: {env.mission}. "
        f"The walker is {_place(here[1], here[0])}{f', in the {under},' * (under != 'free')} and "
        f"faces {FACING[env.agent_dir]}. Ahead: {square(ahead)}. To its left: {square(-right)}. "
        f"To its right: {square(right)}."
        + (f" It carries a {carried.color} {carried.type}." if carried else "")
    )


def mission_failed(step: Step) -> bool:
    """In MiniGrid, only an accomplished mission is rewarded."""
    return (step.terminated or step.truncated) and step.reward <= 0


def game(env: Any, observation: Any) -> str:
    lives, seconds = env.ale.lives(), env.ale.getEpisodeFrameNumber() / 60
    return f"The game has run for {seconds:.1f} seconds." + f" Lives left: {lives}." * bool(lives)


def _place(row: int, column: int) -> str:
    return f"in row {row + 1}, column {column + 1}"
