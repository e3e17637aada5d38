"""A task's description: the shipped ones, a user's own, and what is asked when there is none."""

import json
from importlib.util import find_spec

import gymnasium
import pytest
from django.core.management import call_command

from explainers import ExplainerError, TaskDescription, explain, make_task, rollout
from explainers.agents.interface import as_agent
from explainers.core import plugins
from explainers.rendering.footage import film
from explainers.tasks import TASKS
from explainers.tasks.description import read_description
from explainers.tasks.shipped import _entries, shipped_description
from tests.programs import need

POLE = TaskDescription(env_id="CartPole-v1", title="Broom", actions=["West", "East"])


@pytest.fixture
def example(pytestconfig, monkeypatch):
    folder = pytestconfig.rootpath / "examples/own-task"
    monkeypatch.chdir(folder)
    return folder


def last_moment(task, agent, seed=0):
    return rollout(task, as_agent(agent), seed).moments[-1]


@pytest.mark.parametrize("name", _entries())
def test_every_shipped_description_is_sound(name):
    assert shipped_description(name).summary


@pytest.mark.parametrize(
    ("env_id", "module", "second_action", "state"),
    [
        ("CartPole-v1", None, "Push right", "The pole leans 3 degrees left"),
        ("MountainCar-v0", None, "Coast", "of the way up the right hill"),
        ("Acrobot-v1", None, "Relax", "The tip is 3.0 links below the line"),
        ("FrozenLake-v1", None, "Down", "row 1, column 1. Left: the edge. Right: ice."),
        ("CliffWalking-v1", None, "Right", "in row 4, column 1"),
        ("Blackjack-v1", None, "Hit", "cards add up to 11, and the dealer shows 10"),
        ("LunarLander-v3", "Box2D", "Steer left", "9.9 m above it"),
        ("MiniGrid-LavaGapS5-v0", "minigrid", "Turn right", "row 2, column 2 and faces right"),
        ("merge-v1", None, "Carry on", "The car goes at 108 km/h"),
        ("ALE/Breakout-v5", "ale_py", "Fire", "Lives left: 5"),
    ],
)
def test_a_known_task_names_its_actions_and_puts_a_state_in_words(
    env_id, module, second_action, state
):
    need(module is None or find_spec(module), module)
    task = make_task(env_id)
    [footage] = film(task, 0, (), [()])
    assert (task.actions.label(1), task.notice) == (second_action, "")
    assert state in footage.describe(0)
    assert footage.setting.startswith(task.description.summary)


def test_reaching_the_flag_is_a_success_and_running_out_of_time_a_failure():
    task = make_task("MountainCar-v0")
    rocking, idle = (
        last_moment(task, lambda seen: 2 * (seen[1] >= 0)),
        last_moment(task, lambda _: 1),
    )
    assert (rocking.ended, rocking.failed, rocking.is_won) == (True, False, True)
    assert (idle.number, idle.failed, task.rule.noun) == (200, True, "timeout")


def test_a_landing_is_a_success_and_a_drop_a_crash():
    need(find_spec("Box2D"), "Box2D")
    from gymnasium.envs.box2d.lunar_lander import heuristic

    task = make_task("LunarLander-v3")
    pilot = task.make_env()
    landed, dropped = (
        last_moment(task, one) for one in (lambda s: heuristic(pilot, s), lambda _: 0)
    )
    assert (landed.failed, landed.is_won, dropped.failed, dropped.is_won) == (
        False,
        True,
        True,
        False,
    )


class Corridor(gymnasium.Env):
    """Any action leads on, and the third step ends the episode."""

    observation_space, action_space = gymnasium.spaces.Discrete(4), gymnasium.spaces.Discrete(2)

    def __init__(self, rewards):
        self.rewards = rewards

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place += 1
        return self.place, self.rewards[self.place - 1], self.place == 3, False, {}


@pytest.mark.parametrize("rewards", [(0, 0, 1), (-1, -1, -1), (-1, -1, 0), (0.3, 0.2, 100)])
def test_an_end_that_the_rewards_call_good_is_asked_about(rewards):
    with (
        pytest.warns(UserWarning, match="Any term"),
        pytest.raises(ExplainerError, match="What is"),
    ):
        explain(Corridor(rewards), lambda _: 0, episodes=1)
    assert len(explain(Corridor(rewards), lambda _: 0, episodes=1, failure="termination")) == 1


@pytest.mark.parametrize("rewards", [(1, 1, 1), (0, 0, -1), (-1, -1, -100), (0, 0, 0)])
def test_any_other_end_is_taken_for_a_failure_with_a_notice(rewards):
    with pytest.warns(UserWarning, match="Any termination counts as a failure"):
        assert len(explain(Corridor(rewards), lambda _: 0, episodes=1)) == 1


def test_a_described_success_is_no_failure():
    with pytest.warns(UserWarning, match="never failed"):
        explain(Corridor((0, 0, 1)), lambda _: 0, episodes=1, description={"success": "goal"})


def test_an_end_that_is_no_success_does_not_avoid_another_failure():
    task = make_task(Corridor((0, 0, -1)), None, "timeout", {"success": "goal:reward_above=0"})
    end = last_moment(task, lambda _: 0)
    assert (end.failed, end.is_lost) == (False, True)


def test_a_description_amends_the_shipped_one_and_another_failure_loses_its_words():
    task = make_task(POLE)
    assert (task.actions.label(0), task.actions.key(0)) == ("West", "push_left")
    assert (task.description.title, task.rule.noun) == ("Broom", "fall")
    assert task.description.action_effects == []
    other = make_task(POLE, failure="low_reward:below=2")
    assert (other.rule.noun, other.description.failure_text) == ("failure", "")


def test_an_entry_point_may_be_a_description(monkeypatch):
    monkeypatch.setitem(TASKS, "broom", "lab:broom")
    monkeypatch.setattr(plugins, "resolve_name", {"lab:broom": POLE}.get)
    task = make_task("broom")
    assert (task.name, task.env_id, task.actions.label(1)) == ("broom", "CartPole-v1", "East")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sumary: A", "There is no setting 'sumary'"),
        ("actions: [On, Off]", "between quotes"),
        ("actions: [Left, left]", "a name of its own"),
        ("actions: [A, B, C]", "names 3 actions, but CartPole-v1 has 2"),
        ("failure: crash", "There is no failure 'crash'"),
        ("decision_steps: 0", "greater than or equal to 1"),
        ("crop: [0.5, 0, 0.2, 1]", "left, top, right, bottom"),
        ("state: It is at {4}.", "observes 4, and the first is"),
        ("failure: lost_module:rule", "lost_module:rule cannot be imported"),
    ],
)
def test_a_faulty_description_is_refused_before_any_work(text, message, tmp_path):
    (file := tmp_path / "task.yaml").write_text(text)
    with pytest.raises(ExplainerError, match=message):
        explain("CartPole-v1", lambda _: 0, description=file, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_failure_of_the_users_own_is_imported_from_their_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    (tmp_path / "my_rules.py").write_text(
        "def late(step):\n    return step.number == 3\ndef left(seen):\n    return 0"
    )
    flags = "--task CartPole-v1 --agent my_rules:left --failure my_rules:late --episodes 1"
    call_command("explain", "acter", *flags.split(), "--no-render", "--out", "out")
    line = json.loads((tmp_path / "out/explanations.jsonl").read_bytes())
    assert (line["failure"], line["factual"]) == ("my_rules:late", [0, 0, 0])


def test_the_example_task_needs_at_most_20_lines_and_gets_clips_in_its_own_words(example, tmp_path):
    assert len((example / "ferry.yaml").read_text(encoding="utf-8").splitlines()) <= 20
    assert read_description("ferry.yaml").code == ["env_id"]
    [why] = explain("ferry.yaml", "ferry:pilot", seed=1, episodes=1, out=tmp_path)
    [scenario] = json.loads((tmp_path / "stimuli/manifest.json").read_bytes())["scenarios"]
    text = scenario["media"]["counterfactual"]["text"]
    assert (why.decision_steps, why.counterfactuals[0].agent_survives) == (6, True)
    assert text.startswith("An AI steers a ferry")
    assert ("The next rock is" in text, text.endswith("would have avoided the wreck.")) == (
        True,
        True,
    )
    assert [action["label"] for action in scenario["actions"]][1] == "Straight on"
