"""A study's scenes for the shipped agents whose play leaves little to choose from."""

from collections import Counter

import numpy as np

from explainers.agents.pairing import prepare_pixels
from explainers.core.units import Units
from explainers.methods.safe_rl.attempts import attempt
from explainers.methods.safe_rl.sampling import sample_states
from explainers.methods.safe_rl.selection import Selector
from explainers.methods.safe_rl.wanted import usual_actions, wanted_for
from explainers.rendering.observations.pong import read_court


def chosen(name, count, folder):
    """The selector, then the states of four training and six test scenes."""
    task, agent = prepare_pixels(None, name, device="cpu")
    sample, usual = (
        sample_states(task, agent, count, 0, Units(folder, 1)),
        usual_actions(task, agent),
    )
    states = sample.states
    tried = attempt(agent, states, wanted_for(usual, states), states.frames)
    selector = Selector(task, agent, tried, sample.buttons, usual)
    rows = selector.for_study(lambda row: True, 4, 6)
    groups = ([rows[n] for n in rows if n.startswith(group)] for group in ("training", "testing"))
    return selector, *(states[own] for own in groups)


def test_an_agent_of_two_actions_is_tested_on_those_two_equally_often(tmp_path):
    selector, _, tests = chosen("roundabout-pixels", 80, tmp_path)
    assert selector.options == [3, 4]
    assert Counter(tests.actions) == {3: 3, 4: 3}


def test_two_games_of_pong_give_a_training_and_a_test_with_the_ball_in_play(tmp_path, short_task):
    short_task("pong")  # Skips without the Atari extra.
    _, lessons, tests = chosen("pong", 200, tmp_path)
    assert ({*tests.episode_seeds}, {*lessons.episode_seeds}) == ({0}, {1})
    assert np.diff(np.sort(tests.steps)).min() >= 30
    assert Counter(tests.actions) == {0: 2, 1: 2, 2: 2}
    frames = np.concatenate([*lessons.frames, *tests.frames])
    assert [len(read_court(frame).balls) for frame in frames] == [1] * 40
