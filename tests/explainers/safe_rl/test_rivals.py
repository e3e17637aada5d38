import numpy as np
import pytest

from explainers.agents.rollout import rollout
from explainers.methods.safe_rl.rivals import common_sense, following_the_ball, rivals_on
from explainers.tasks.pixels import make_pixel_task


@pytest.mark.parametrize(
    ("lane", "others", "action"),
    [
        (1, [(25, 1), (-8, 1), (5, 0)], "faster"),
        (1, [(15, 1), (30, 0)], "right"),
        (1, [(15, 1), (-3, 2)], "left"),
        (0, [(15, 0), (10, 1)], "slower"),
    ],
)
def test_common_sense_takes_the_freer_lane_or_slows_down(lane, others, action):
    """`others` are metres ahead, and lanes from the left."""
    poses = np.array([(100 + ahead, 4 * own, 0) for ahead, own in [(0, lane), *others]])
    assert common_sense(poses, lanes=3, gap_m=20) == action


def test_the_other_policy_guesses_what_it_would_do_in_the_same_traffic(highway):
    task = make_pixel_task("highway", {})
    guesses, env, actions = rivals_on(task), task.make_env(), rollout(*highway, 3, 8).actions
    poses = env.reset(seed=3)[1]["poses"]
    assert len(set(actions)) > 1
    for step, action in enumerate(actions):
        assert guesses(3, actions[:step], poses[None])["another policy (highway-dqn)"] == action
        poses = env.step(action)[4]["poses"]


@pytest.mark.parametrize(("ball_row", "action"), [(30, "up"), (42, "stay"), (55, "down")])
def test_pongs_rival_moves_its_paddle_towards_the_ball(ball_row, action):
    frame = np.full((84, 84), 87, np.uint8)
    frame[38:44, 74], frame[ball_row, 50] = 147, 200
    assert following_the_ball(frame) == action
