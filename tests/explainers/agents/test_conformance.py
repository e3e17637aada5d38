import json
import re
import subprocess
import sys
import threading
from itertools import count

import gymnasium
import numpy as np
import pytest

from explainers import ExplainerError, explain
from explainers.agents.abilities import abilities_of
from explainers.agents.conformance import check_agent
from explainers.agents.interface import Agent
from explainers.agents.pairing import prepare
from explainers.agents.storage import SHIPPED
from explainers.core.files import read_config
from explainers.tasks.protocol import reach
from tests.explainers.agents.foreign import POLE, model_in, vector_env, zoo_run


class Leaning(Agent):
    abilities = frozenset({"values", "probabilities"})

    def act(self, observations):
        return [int(one[2] > 0) for one in observations]

    def values(self, observations):
        return np.array([(-one[2], one[2]) for one in observations])

    def probabilities(self, observations):
        return np.eye(2)[Leaning().act(observations)]


def with_fault(**parts):
    agent = Leaning()
    vars(agent).update(parts)
    return agent


def zeroing(observation):
    observation[:] = 0
    return 0


def test_a_sound_agent_passes():
    assert check_agent(Leaning(), POLE) is None


@pytest.mark.parametrize("name", ["highway-dqn", "farm-dqn", "highway-pixels-dqn"])
def test_a_shipped_agent_passes_and_has_the_abilities_that_its_description_gives(name):
    check_agent(name)
    stated = abilities_of(read_config(SHIPPED / name / "agent.json"))
    assert "values" in stated - {"pixels"} == prepare(None, name)[1].abilities


@pytest.mark.parametrize(
    ("agent", "fault"),
    [
        (lambda _, calls=count(): next(calls) % 3 % 2, "not deterministic"),  # noqa: B008
        (zeroing, "changes the observation"),
        (lambda seen: 2 * int(seen[2] > 0.1), "2 is not one of the actions"),
        (lambda seen: [0][int(seen[2] > 0.1)], "raises IndexError"),
        (with_fault(act=lambda seen: [int(len(seen) > 1)] * len(seen)), "otherwise on a batch"),
        (with_fault(act=lambda seen: Leaning().act(seen[:1])), "gives 1 actions for 200"),
        (with_fault(values=lambda seen: np.zeros(len(seen))), "shape (200,), not (200, 2)"),
        (with_fault(values=lambda seen: -Leaning().values(seen)), "its values put first"),
        (with_fault(values=lambda seen: np.full((200, 2), np.nan)), "not all finite"),
        (with_fault(probabilities=Leaning().values), "do not add up to 1"),
        (with_fault(lock=threading.Lock()), "cannot be sent to workers"),
    ],
)
def test_each_fault_is_named(agent, fault):
    with pytest.raises(ExplainerError, match=re.escape(fault)):
        check_agent(agent, POLE)


@pytest.fixture(scope="module")
def stacked_run(tmp_path_factory):
    model = model_in(vector_env(POLE, "normalize", "stack"))
    return zoo_run(tmp_path_factory.mktemp("run"), model, POLE)


def test_a_branch_has_the_frames_of_its_own_past(stacked_run):
    task, _ = prepare(None, stacked_run)
    fork = reach(task, 3, (0, 1))
    for action in (0, 1):
        env = task.make_env()
        env.reset(seed=3)
        *_, (straight, *_) = map(env.step, (0, 1, action))
        assert straight in env.observation_space
        np.testing.assert_array_equal(task.after(fork, action).observation, straight)


def test_a_stacked_agents_failure_is_filmed_and_can_be_replayed_without_us(stacked_run, tmp_path):
    [why] = explain(None, stacked_run, episodes=1, worlds=1, out=tmp_path)
    assert list(tmp_path.rglob("*.mp4"))
    record = json.loads((tmp_path / "run.json").read_bytes())
    env = gymnasium.make(POLE, **record["env_kwargs"])
    env.reset(seed=why.episode_seed)
    ends = [env.step(action)[2] for action in (*why.prefix, *why.factual)]
    assert ends.index(True) == len(ends) - 1


def test_the_example_in_the_manual_runs(tmp_path, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "own-agent.md").read_text("utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.S))
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stderr
    assert "Episode 0 fails at step" in result.stdout
