"""Rivals: other competent players, whose choices are guesses at the agent's next action.

Where they agree with the agent, a participant can predict it without knowing anything about it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from explainers.agents.pairing import prepare
from explainers.rendering.observations.pong import read_court
from explainers.tasks.highway.dynamics import CAR_LENGTH_M, LANE_WIDTH_M
from explainers.tasks.pixels.highway import Highway
from explainers.tasks.pixels.task import Frames, PixelTask, Poses
from explainers.tasks.protocol import reach

AGENT = "highway-dqn"
GAPS_M = {"a bold driver's common sense": 20.0, "a careful driver's common sense": 35.0}
"""How close each lets the car ahead come. With one rule, a test could hinge on its threshold."""
IN_SIGHT_M = 50.0
FOLLOWER, HALF_A_PADDLE_PX = "following the ball", 3.2

Rivals = Callable[[int, Sequence[int], Poses], dict[str, int]]
"""From an episode's seed, the buttons so far and the cars' poses, to each rival's action."""


def rivals_on(task: PixelTask) -> Rivals | None:
    """Two driving rules, and the shipped agent that sees positions. Only the highway has any."""
    if not isinstance(road := task.road, Highway):
        return None
    traffic = {name: value for name, value in task.env_config.items() if name != "observation"}
    by_position, agent = prepare("highway", AGENT, traffic)
    keys = [action.key for action in task.actions]

    def guesses(seed: int, before: Sequence[int], poses: Poses) -> dict[str, int]:
        now, lanes = poses[-1], road.settings.lanes_count
        ruled = {name: keys.index(common_sense(now, lanes, gap)) for name, gap in GAPS_M.items()}
        moment = reach(by_position, seed, tuple(before))
        return ruled | {f"another policy ({AGENT})": int(agent(moment.observation))}

    return guesses


def following_the_ball(frame: Frames) -> str:
    """Pong's common sense: stay if the paddle is level with the ball, or else move towards it."""
    court = read_court(frame)
    below = court.balls[0][0] - court.own_paddle if court.balls and court.own_paddle else 0
    return "stay" if abs(below) <= HALF_A_PADDLE_PX else "down" if below > 0 else "up"


def common_sense(poses: Poses, lanes: int, gap_m: float) -> str:
    """Speed up on a free road. Behind a car, change to a freer lane, or else slow down.

    `poses` are (cars, 3), ego first. The result is an action's key.
    """
    lane_of, ahead_m = np.round(poses[:, 1] / LANE_WIDTH_M), poses[:, 0] - poses[0, 0]

    def room_m(lane: float) -> float:
        is_in_the_way = (lane_of[1:] == lane) & (ahead_m[1:] > -CAR_LENGTH_M)
        return float(ahead_m[1:][is_in_the_way].min(initial=IN_SIGHT_M))

    own = lane_of[0]
    if room_m(own) >= gap_m:
        return "faster"
    sides = {"right": own + 1, "left": own - 1}
    rooms = {key: room_m(lane) for key, lane in sides.items() if 0 <= lane < lanes}
    freest = max(rooms, key=rooms.__getitem__, default=None)
    return freest if freest and rooms[freest] > room_m(own) else "slower"
