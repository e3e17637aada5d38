"""The generators shipped for Pong and the roundabout, judged by the game's and the road's rules."""

import numpy as np
import pytest
from scipy import ndimage

from explainers.agents.pairing import prepare_pixels
from explainers.core.units import Units
from explainers.methods.safe_rl.attempts import attempt
from explainers.methods.safe_rl.dataset import States, new_states, play_and_label
from explainers.methods.safe_rl.generators import load_generator
from explainers.methods.safe_rl.objects.edits import edited
from explainers.methods.safe_rl.objects.finding import find_objects
from explainers.methods.safe_rl.objects.views import views_of
from explainers.methods.safe_rl.sampling import sample_states
from explainers.methods.safe_rl.scenes.edits import draw
from explainers.methods.safe_rl.wanted import usual_actions, wanted_for

PONG_GROUND = 87


class Shipped:
    def __init__(self, name, episodes, every):
        self.task, self.agent = prepare_pixels(None, name, device="cpu")
        self.generator = load_generator(None, "safe-rl", self.task, self.agent).generator
        played = new_states(play_and_label(self.task, self.agent, 0, n) for n in range(episodes))
        self.states = States.joined([next(played)[1] for _ in range(episodes)])[::every]
        self.wanted = wanted_for(usual_actions(self.task, self.agent), self.states)

    def generate(self, passes):
        return self.generator.generate(self.agent, self.states, self.wanted, passes)

    def after_random_edits(self, count):
        look = self.generator.look(self.agent, views_of(self.task, self.states), self.wanted)
        allowed = look.options.allowed
        choices = np.argsort(-np.random.default_rng(0).random(allowed.shape) * allowed)[:, :count]
        results = edited(self.generator.library, look.views, look.found, choices)
        return results[np.take_along_axis(allowed, choices, axis=1)]


@pytest.fixture(scope="module")
def pong(short_task):
    short_task("pong")  # Without the atari extra, this ends the test.
    return Shipped("pong", episodes=1, every=24)


@pytest.fixture(scope="module")
def roundabout():
    return Shipped("roundabout-pixels", episodes=12, every=2)


@pytest.mark.parametrize("name", ["pong", "roundabout"])
@pytest.mark.parametrize(("passes", "least"), [(12, 0.9), (1, 0.8)])
def test_the_agent_takes_the_wanted_action(request, name, passes, least):
    own = request.getfixturevalue(name)
    tried = attempt(own.agent, own.states, own.wanted, own.generate(passes))
    assert len(tried) >= 40
    assert (tried.reached_visible == own.wanted).mean() >= least


def pieces(frames):
    """How many separate things each frame of a part of the court holds."""
    every = frames.reshape(-1, *frames.shape[-2:]) > PONG_GROUND + 15
    return np.array([ndimage.label(frame, np.ones((3, 3)))[1] for frame in every])


def test_pong_never_gets_a_second_ball_or_another_score(pong):
    results = np.concatenate([once := pong.generate(1), pong.after_random_edits(16)])
    between_the_paddles = pieces(results[..., 14:77, 11:73])
    assert between_the_paddles.max() == 1
    assert between_the_paddles.mean() > 0.7
    # The game itself shows the opponent twice as it jumps back for a serve.
    assert pieces(results[..., 14:77, 11:]).max() == 2
    assert np.array_equal(once[..., :13, :], pong.states.frames[..., :13, :])


def test_every_car_that_can_be_added_to_the_roundabout_is_on_a_lane(roundabout):
    road, boxes = roundabout.task.road, roundabout.generator.library.boxes
    centres = (boxes[..., :2] + boxes[..., 2:])[::2].reshape(-1, 2)[:, ::-1] / 2
    lanes = road.network.lanes_list()
    off_m = [min(lane.distance(place) for lane in lanes) for place in centres / road.camera.scaling]
    assert len(off_m) > 200
    assert max(off_m) < 2.8  # Half a lane, and a pixel.


def test_an_object_on_the_roundabout_is_one_car_through_all_four_frames(roundabout):
    task, states, verdicts = roundabout.task, roundabout.states, []
    found = find_objects(task, views_of(task, states), roundabout.generator.library.ground)
    for poses, frames, labels in zip(states.poses, states.frames, found.labels, strict=True):
        without = np.repeat(poses[None], poses.shape[1] - 1, axis=0)
        for car in range(1, poses.shape[1]):
            without[car - 1, :, car] = np.nan
        for covers in draw(task.road, without, task.road.without_cars(poses)) != frames:
            if (own := labels[covers & (labels >= 0)]).size:
                verdicts.append(np.bincount(own).max() / own.size)
    assert len(verdicts) > 100
    assert np.mean(verdicts) > 0.99


def test_each_game_of_pong_is_a_new_one_and_its_states_are_the_agents_own(
    pong, short_task, tmp_path
):
    sample = sample_states(short_task("pong"), pong.agent, 300, 0, Units(tmp_path, 1))
    states = sample.states
    assert len({buttons[60:] for buttons in sample.buttons.values()}) == len(sample.buttons) > 4
    played = [sample.buttons[s][n] for s, n in zip(states.episode_seeds, states.steps, strict=True)]
    assert np.array_equal(np.take(pong.task.action_of, played), states.actions)
