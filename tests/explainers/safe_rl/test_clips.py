"""What clips of frame stacks show and say, on scenes whose content is known."""

import math

import numpy as np
import pytest
from PIL import ImageColor

from explainers.rendering.lettering import ENGLISH
from explainers.rendering.observations import pong
from explainers.rendering.observations.clip import Painter
from explainers.rendering.observations.narration import Narrator
from explainers.rendering.observations.stage import YELLOW, shot_of
from explainers.rendering.sides import sides_key


def traffic(task, *cars):
    """Four alike frames, with the agent at 100 m in the middle lane."""
    poses = np.tile([(100.0, 4, 0), *((x, y, 0) for x, y in cars)], (4, 1, 1))
    return task.road.camera.paint_cars(task.road.without_cars(poses), poses), poses


def middle_of(image, colour):
    rows, columns = np.nonzero((np.array(image) == ImageColor.getrgb(colour)).all(axis=2))
    return np.array([columns.mean(), rows.mean()])


def test_on_the_highway_ahead_is_up_and_the_left_lane_is_left(shipped):
    frames, poses = traffic(task := shipped[0], (130, 0))
    image = Painter(task, ENGLISH).stage.draw(shot_of(task, frames[-1], poses[-1]), [])
    apart = middle_of(image, "#b5dcff") - middle_of(image, "#f2a900")
    assert apart == pytest.approx((-40, -300), abs=6)  # Ten pixels to the metre.


@pytest.mark.parametrize(
    ("degrees", "left_is"), [(0, (0, -1)), (-90, (-1, 0)), (180, (0, 1)), (-45, (-1, -1))]
)
def test_the_key_names_the_drivers_left_wherever_the_car_points(degrees, left_is):
    both, one = (
        np.array(sides_key(math.radians(degrees), (left, "Right"), 24, ENGLISH))
        for left in ("Left", "")
    )
    rows, columns = np.nonzero((both != one).any(axis=2))
    away = np.array([columns.mean() - both.shape[1] / 2, rows.mean() - both.shape[0] / 2])
    assert tuple(np.where(abs(away) > 12, np.sign(away), 0)) == left_is


@pytest.mark.parametrize(
    ("cars", "said"),
    [
        ([], "In that scene (now), a car is missing in the lane to its left, 30 m ahead."),
        (
            [(118, 4)],
            "In that scene (now), a car is missing in the lane to its left, 30 m ahead. "
            "There is an extra car in its own lane, 18 m ahead.",
        ),
        (
            [(115, 0)],
            "In that scene (now), one car is in the lane to its left, 15 m ahead instead of 30 m.",
        ),
        ([(130, 0)], "Nothing is visibly different."),
    ],
)
def test_a_change_of_traffic_is_read_from_the_frames(shipped, cars, said):
    (before, poses), (after, _) = traffic(task := shipped[0], (130, 0)), traffic(task, *cars)
    assert " ".join(map(str, Narrator(task).changes(before, after, poses))) == said


@pytest.fixture(scope="module")
def rally(short_task):
    """Pong's frames, each with the console's memory."""
    env, rng = short_task("pong").make_env(), np.random.default_rng(0)
    env.reset(seed=1)
    return [(env.step(rng.integers(6))[0], env.unwrapped.ale.getRAM().copy()) for _ in range(90)]


def test_pongs_ball_and_paddle_are_found_where_the_console_has_them(rally):
    courts = [(pong.read_court(frames[-1]), memory) for frames, memory in rally[20:]]
    in_play = [(court, memory) for court, memory in courts if memory[54] and 55 < memory[49] < 200]
    assert len(in_play) > 40
    assert all(len(court.balls) == 1 for court, _ in in_play)
    found = np.array([(*court.balls[0], court.own_paddle) for court, _ in in_play])
    stored = np.array([memory[[54, 49, 51]] for _, memory in in_play]) * (0.4, 0.525, 0.4)
    # The console counts from elsewhere, and is a moment ahead of its screen.
    assert (np.ptp(found - stored, axis=0) < (4, 4, 9)).all()


def test_pongs_ball_is_ringed_and_a_change_to_it_is_said(short_task, rally):
    task, frames = short_task("pong"), np.array(rally[24][0])
    frames[:, pong.FIELD, 11:73] = pong.BACKGROUND
    frames[np.arange(4), [48, 47, 46, 45], [36, 38, 40, 42]] = 200
    image = Painter(task, ENGLISH).stage.draw(shot_of(task, frames[-1], None), [])
    assert middle_of(image.crop((0, 0, 280, 336)), YELLOW) == pytest.approx((170, 182), abs=1)
    *_, now = map(str, Narrator(task).scene(frames, None))
    assert now.startswith("Now: the ball is at height 50, and 51% of the way from left to right;")
    assert now.endswith("the ball is flying towards the AI, and rising.")
    lower = frames.copy()
    lower[-1, [45, 50], 42] = pong.BACKGROUND, 200
    assert [*map(str, Narrator(task).changes(frames, lower, None))] == [
        "In that scene (now), the ball is at height 42, and 51% of the way from left to right.",
        "The ball is flying towards the AI, and falling.",
    ]
