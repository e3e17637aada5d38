"""The roads' teachers drive well, and for reasons that are in the picture."""

import numpy as np
import pytest

from explainers.agents.pairing import prepare_pixels
from explainers.agents.pixel_evaluation import Player
from explainers.agents.teachers import make_teacher
from explainers.core.errors import ExplainerError
from explainers.tasks.highway.dynamics import FASTER, IDLE, LEFT, RIGHT, SLOWER
from explainers.tasks.highway.traffic import poses_of
from explainers.tasks.pixels import make_pixel_task
from explainers.tasks.pixels.layouts import in_view
from explainers.tasks.roundabout.dynamics import put_on_lane
from explainers.tasks.roundabout.lanes import lane_number, lanes


@pytest.mark.parametrize(("name", "lead"), [("highway", 3.0), ("roundabout", 0.7)])
def test_a_teacher_beats_always_slowing_down(name, lead):
    task = make_pixel_task(name)
    player, seeds = Player(task), range(20)
    taught = player.play_teacher(make_teacher(task), seeds)
    assert taught.returns.mean() > player.play_constant(SLOWER, seeds).returns.mean() + lead
    assert IDLE not in taught.buttons


@pytest.mark.parametrize("name", ["highway", "roundabout"])
def test_what_is_not_in_the_picture_changes_no_score(name):
    task, rng = make_pixel_task(name), np.random.default_rng(0)
    teacher, env = make_teacher(task), task.make_env(training=True)
    env.reset(seed=0)
    for _ in range(100):
        cars = env.unwrapped.cars
        before, scores = cars.tobytes(), teacher.scores(env)
        assert cars.tobytes() == before
        env.unwrapped.cars = seen = cars[in_view(task.road, poses_of(cars), 0.0)]
        for hidden in {"idm_exponent", "target_speed", "lane_timer_s", "exit"} & {
            *seen.dtype.names
        }:
            seen[hidden][1:] = rng.integers(5, size=len(seen) - 1)
        np.testing.assert_array_equal(teacher.scores(env), scores)
        env.unwrapped.cars = cars
        if any(env.step(scores.argmax())[2:4]):
            env.reset()


@pytest.mark.parametrize(
    ("own_lane", "blocked", "action"),
    [(1, [], FASTER), (1, [1], RIGHT), (1, [1, 2], LEFT), (2, [1, 2], SLOWER)],
)
def test_on_the_highway_it_overtakes_where_a_lane_is_free(own_lane, blocked, action):
    task = make_pixel_task("highway", {"initial_lane_id": own_lane, "vehicles_count": len(blocked)})
    env = task.make_env()
    env.reset(seed=0)
    ego, others = env.unwrapped.cars[0], env.unwrapped.cars[1:]
    others["x"], others["y"], others["speed"] = ego["x"] + 17, np.multiply(blocked, 4), 20
    others["lane"] = others["target_lane"] = blocked
    assert make_teacher(task).scores(env).argmax() == action


@pytest.mark.parametrize(
    ("stretch", "along_m", "action"),
    [
        (("nxs", "nxr"), 66.0, SLOWER),
        (("nxs", "nxr"), 95.0, FASTER),
        (("ner", "nes"), 60.0, FASTER),
    ],
)
def test_after_the_ring_teacher_and_shipped_agent_keep_their_distance(stretch, along_m, action):
    """The other car is close ahead, far ahead, or coming the other way."""
    task, agent = prepare_pixels(None, "roundabout-pixels", device="cpu")
    env = task.make_env()
    env.reset(seed=0)
    env.unwrapped.cars = cars = env.unwrapped.cars[:2]
    cars["speed"] = cars["target_speed"] = 16
    poses = []
    for ago_m in (48, 32, 16, 0):
        put_on_lane(cars, 1, lanes(), lane_number(*stretch), along_m - ago_m)
        put_on_lane(cars, 0, lanes(), lane_number("nxs", "nxr"), 52.0 - ago_m)
        poses.append(poses_of(cars))
    frames = task.road.camera.paint_cars(task.road.without_cars(np.array(poses)), np.array(poses))
    assert make_teacher(task).scores(env).argmax() == action
    assert agent.buttons(frames[None])[0] == action


def test_varied_traffic_is_for_training_only():
    task = make_pixel_task("roundabout")
    usual, varied = (
        {len(env.reset(seed=seed)[1]["poses"]) for seed in range(30)}
        for env in (task.make_env(), task.make_env(training=True))
    )
    assert usual == {5}
    assert min(varied) < 5 < max(varied)


def test_a_road_that_is_not_compiled_has_no_teacher():
    task = make_pixel_task("roundabout", {"neighbour_vehicles_connected_lanes": True})
    with pytest.raises(ExplainerError, match="does not cover this configuration"):
        make_teacher(task)
