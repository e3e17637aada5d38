"""What every pixel task must do, and that the roads look as highway-env draws them."""

import gymnasium
import highway_env  # noqa: F401
import numpy as np
import pytest

from explainers.core.errors import ExplainerError
from explainers.tasks.pixels import PIXEL_TASKS, make_pixel_task
from explainers.tasks.screens import allow_drawing

PAPER_VIEW = {"observation_shape": [512, 128], "scaling": 5, "centering_position": [0.3, 0.502]}
THICK_LINES = {"observation_shape": [200, 90], "scaling": 7.5, "centering_position": [0.3, 0.51]}


def play(env, seed, steps=12):
    rng, (frames, info) = np.random.default_rng(seed), env.reset(seed=seed)
    seen = [(np.array(frames), info)]
    for _ in range(steps):
        frames, _, terminated, truncated, info = env.step(int(rng.integers(env.action_space.n)))
        seen.append((np.array(frames), info))
        if terminated or truncated:
            break
    return seen


@pytest.mark.parametrize("name", PIXEL_TASKS)
def test_a_seed_gives_the_same_stacks_of_four_with_the_oldest_first(short_task, name):
    task = short_task(name)
    env = task.make_env()
    stacks, again = ([frames for frames, _ in play(env, 3)] for _ in range(2))
    assert np.array_equal(stacks, again)
    assert (stacks[0].shape, stacks[0].dtype) == ((4, *task.size), np.uint8)
    assert not stacks[0][:3].any()
    assert stacks[0][3].any()
    assert np.array_equal(np.array(stacks)[1:, :3], np.array(stacks)[:-1, 1:])
    assert len(task.action_of) == env.action_space.n
    assert set(task.action_of) == set(range(len(task.actions)))


@pytest.mark.parametrize(
    ("name", "env_id", "view", "episodes"),
    [
        ("highway", "highway-fast-v0", None, 6),
        ("highway", "highway-fast-v0", PAPER_VIEW, 2),
        ("highway", "highway-fast-v0", THICK_LINES, 2),
        ("roundabout", "roundabout-v0", None, 3),
    ],
)
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_the_frames_are_highway_envs_own(name, env_id, view, episodes):
    allow_drawing()
    task = make_pixel_task(name, {"observation": view} if view else {})
    observation = task.env_config["observation"] | {"observation_shape": task.size[::-1]}
    ours = task.make_env()
    theirs = gymnasium.make(env_id, config=task.env_config | {"observation": observation})
    exact = []
    for seed in range(episodes):
        for (own, info), (other, _) in zip(play(ours, seed), play(theirs, seed), strict=True):
            # A car that is turned, or at the left edge, can be a pixel off. Nothing else can.
            may_differ = np.zeros(task.size, dtype=bool)
            pixels, reach = task.road.camera.pixels(info["poses"]), 3 * task.road.camera.scaling + 2
            rows, columns = np.indices(task.size)
            is_turned = abs(info["poses"][:, 2]) > np.radians(2)
            for column, row in pixels[is_turned | (pixels[:, 0] < reach)]:
                may_differ |= np.hypot(rows - row, columns - column) < reach
            differs = own[-1] != other[-1].T
            assert not differs[~may_differ].any()
            exact.append(not differs.any())
    assert np.mean(exact) > 0.5


def test_pongs_six_buttons_are_three_movements(short_task):
    task = short_task("pong")
    env, paddles = task.make_env(), []
    for button in range(6):
        env.reset(seed=0)
        frames = [env.step(button)[0] for _ in range(3)][-1]
        column = frames[-1, 15:76, 73:75].mean(axis=1)
        paddles.append(np.flatnonzero(column > np.median(column) + 10).mean())
    moves = np.sign(np.round(np.array(paddles) - paddles[0], 1))
    assert [task.actions[a].key for a in task.action_of] == [
        {0: "stay", -1: "up", 1: "down"}[move] for move in moves
    ]


@pytest.mark.parametrize(
    ("name", "config", "message"),
    [
        ("pacman", {}, "The pixel tasks are highway, roundabout"),
        ("highway", {"observation": {"type": "Kinematics"}}, "type = Kinematics"),
        ("highway", {"observation": {"observation_shape": [9000, 64]}}, "16 to 1,024"),
        (
            "highway",
            {"observation": {"observation_shape": [64, 64], "stack_size": 2}},
            "stack_size",
        ),
        ("highway", {"observation": "gray"}, "settings by name"),
        ("highway", {"lane_count": 4}, "Did you mean 'lanes_count'"),
        ("roundabout", {"lanes": 4}, "no setting 'lanes'"),
    ],
)
def test_a_wrong_setting_is_named(name, config, message):
    with pytest.raises(ExplainerError, match=message):
        make_pixel_task(name, config)
