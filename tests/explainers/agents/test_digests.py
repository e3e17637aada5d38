"""A digest tells agents apart, and recognises one in a new process."""

import hashlib
import subprocess
import sys
import threading

import cloudpickle
from stable_baselines3 import DQN

from explainers import load_agent
from explainers.agents.pairing import prepare
from explainers.core.provenance import code_digest
from tests.explainers.agents.foreign import POLE, Contrary, model_in, vector_env

MODULE = """
import os
import torch

torch.manual_seed(int(os.environ["WEIGHTS"]))

class Net(torch.nn.Linear):
    def forward(self, seen):
        return int(super().forward(torch.as_tensor(seen)).argmax())

net = Net(4, 2)

def act(seen):
    return [net(one) for one in [seen] if "a" in {"a", "b", "c"}][0]
"""
PRINT_DIGESTS = """
import os, sys
from explainers.agents.pairing import prepare
from tests.explainers.agents.foreign import *

for weights in "01":
    os.environ["WEIGHTS"] = weights
    sys.modules.pop("my_agent", None)
    model = model_in(vector_env(POLE, "normalize"), DQN, Contrary, seed=int(weights))
    for agent in ("my_agent:act", "my_agent:net", model):
        print(prepare(POLE, agent)[1].digest())
"""


def digest(agent, **options):
    return prepare(POLE, agent, **options)[1].digest()


def test_code_is_known_by_its_weights_in_any_process(own_module, monkeypatch, capsys, pytestconfig):
    own_module(MODULE)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setenv("WEIGHTS", "0")
    exec(PRINT_DIGESTS, {})
    here = capsys.readouterr().out.split()
    there = subprocess.check_output([sys.executable, "-c", PRINT_DIGESTS], text=True).split()
    assert (len(set(here)), here) == (6, there)


def test_the_same_weights_act_otherwise_under_other_statistics_or_code(tmp_path):
    model = model_in(env := vector_env(POLE, "normalize"))
    model.save(tmp_path / "a.zip")
    env.save(tmp_path / "first.pkl")
    found = [digest(model)]
    assert found == [digest(tmp_path / "a.zip", normalizer=tmp_path / "first.pkl")]
    env.obs_rms.mean += 1
    found += [digest(model), digest(tmp_path / "a.zip")]
    found += [digest(model_in(vector_env(POLE), DQN, Contrary))]
    assert len(set(found)) == 4


def test_agents_that_cannot_be_pickled_never_share_one():
    def holding(action, lock):
        return lambda _: action if lock else None

    assert digest(holding(0, threading.Lock())) != digest(holding(1, threading.Lock()))


def test_a_function_named_by_module_reaches_a_worker_whatever_it_holds(own_module):
    own_module(
        "import functools, threading\nact = functools.partial(lambda lock, _: 1, threading.Lock())"
    )
    _, agent = prepare(POLE, "my_agent:act")
    assert cloudpickle.loads(cloudpickle.dumps(agent)).act([None]) == [1]


def test_those_of_the_first_release_are_kept(tmp_path):
    def push(observation):
        calls.append(observation)
        return 0

    calls = []
    before_any_call = code_digest(push)
    assert digest(push) == before_any_call
    (model := model_in(vector_env(POLE))).save(tmp_path / "a.zip")
    weights = b"".join(part.detach().numpy().tobytes() for part in model.q_net.parameters())
    expected = hashlib.sha256(weights).hexdigest()
    assert digest(model) == load_agent(tmp_path / "a.zip").digest() == expected
