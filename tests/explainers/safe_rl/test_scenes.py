import re

import numpy as np
import pytest

from explainers.core.units import unsaved
from explainers.methods.safe_rl.counterfactuals import by_scene_edits
from explainers.methods.safe_rl.episodes import play_episode, without_effect
from explainers.methods.safe_rl.judging import margins
from explainers.methods.safe_rl.scenes.edits import (
    Edit,
    apply,
    draw,
    fitting,
    possible_edits,
    touches,
)
from explainers.methods.safe_rl.scenes.search import SceneSearch
from explainers.methods.safe_rl.settings import SceneSettings
from explainers.tasks.pixels.layouts import layout_of


def track(x, y, speed):
    return np.array([[x - speed * ago, y, 0.0] for ago in (3, 2, 1, 0)])


def test_nine_in_ten_are_valid_and_each_has_its_sentence(shipped, sample, wanted):
    tried = by_scene_edits(SceneSettings(), *shipped).attempt(sample.states, wanted, unsaved())
    is_valid = tried.reached == wanted
    assert is_valid.mean() >= 0.9
    assert [
        bool(re.match(r"(there is an extra|a|one) car .*(\d+ m|level)", s)) for s in tried.sentences
    ] == list(is_valid)
    assert not (tried.frames != sample.states.frames)[
        shipped[0].road.camera.ego_pixels(sample.states.poses)
    ].any()


def test_two_edits_are_made_only_where_no_single_one_would_do(shipped, sample, wanted):
    (task, agent), states = shipped, sample.states
    search, layout, counts = SceneSearch(task, agent, 2, 3), layout_of(task), []
    for poses, frames, aim in zip(states.poses[:16], states.frames, wanted, strict=False):
        singles = [
            apply(poses, e) for e in fitting(poses, possible_edits(task.road, layout, poses))
        ]
        scores = agent.scores(draw(task.road, np.stack(singles), task.road.without_cars(poses)))
        words = search(poses, frames, aim)[1]
        counts.append(words and 1 + str(words).count(";"))
        assert (counts[-1] == 1) == (margins(scores, np.full(len(singles), aim)) > 0).any()
    assert 1 in counts


@pytest.mark.parametrize("name", ["highway", "roundabout"])
def test_an_unedited_scene_is_drawn_as_the_agent_saw_it(short_task, restless_agent, name):
    task = short_task(name)
    episode = play_episode(task.make_env(), restless_agent(task), 1)
    poses = episode.poses[:4]
    assert np.array_equal(
        draw(task.road, poses[None], task.road.without_cars(poses))[0], episode.frames[:4]
    )


@pytest.mark.parametrize(
    ("other", "does_touch"),
    [
        (track(120, 0, 20), False),
        (track(106, 0, 30), True),
        (track(100, 4, 20), False),
        (track(85, 0, 20), True),  # The ego has driven through it.
        (track(91, 0, 12), True),  # Likewise, though they are apart in every frame.
    ],
)
def test_cars_may_not_touch_in_or_between_frames(other, does_touch):
    assert touches(other[None], track(100, 0, 30)[:, None]).tolist() == [[does_touch]]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (Edit(track=track(118, 4, 20)), "there is an extra car in its own lane, 18 m ahead"),
        (
            Edit(track=track(93, 8, 20)),
            "there is an extra car in the lane to its right, 7 m behind",
        ),
        (Edit(car=1), "a car is missing in the lane to its left, 30 m ahead"),
        (
            Edit(1, track(124, 0, 20)),
            "one car is in the lane to its left, 24 m ahead instead of 30 m",
        ),
        (
            Edit(1, track(100, 8, 20)),
            "one car is in the lane to its right, level with it "
            "instead of in the lane to its left, 30 m ahead",
        ),
    ],
)
def test_an_edit_in_words(shipped, edit, words):
    scene = np.stack([track(100, 4, 25), track(130, 0, 20)], axis=1)
    assert str(edit.in_words(layout_of(shipped[0]), scene)) == words


def test_roundabout_tracks_keep_to_a_lane_at_a_steady_speed(short_task):
    task = short_task("roundabout")
    tracks = layout_of(task).new_tracks(None)
    steps = np.linalg.norm(np.diff(tracks[..., :2], axis=1), axis=2)
    assert len(tracks) > 200
    assert 8.5 < steps.min() <= steps.max() < 17.5
    assert (np.ptp(steps, axis=1) < 2.5).all()
    lanes = task.road.network.lanes_list()
    assert all(
        min(lane.distance(pose[:2]) for lane in lanes) < 1.5 for pose in tracks[::7].reshape(-1, 3)
    )


def test_steering_off_the_road_has_no_effect(shipped, sample):
    task, states = shipped[0], sample.states
    lanes = (states.poses[:, -1, 0, 1] / 4).round()
    for lane, steering in ((0, {0}), (1, set()), (2, {2})):
        row = np.flatnonzero(lanes == lane)[0]
        seed = int(states.episode_seeds[row])
        before = sample.buttons[seed][: states.steps[row]]
        assert set(without_effect(task, task.make_env(), seed, before)) - {3, 4} == {1, *steering}
