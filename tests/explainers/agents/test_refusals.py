"""An agent that would act wrongly is refused before any work, with the way to bring it."""

import pickle
import re
from contextlib import suppress
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, SAC
from stable_baselines3.common.vec_env import VecEnvWrapper

from explainers import ExplainerError, load_agent
from explainers.agents.normalizing import read_normalizer
from explainers.agents.pairing import prepare
from explainers.agents.zoo_settings import parse_zoo_settings
from tests.explainers.agents.foreign import (
    PENDULUM,
    POLE,
    Contrary,
    MirroredFlattenExtractor,
    export,
    model_in,
    vector_env,
    zoo_run,
)

CAR = "MountainCar-v0"


class ReLU(torch.nn.Tanh):
    pass


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    ("algorithm", "policy", "options", "fault"),
    [
        (DQN, Contrary, {}, "a class of its own"),
        (A2C, "MlpPolicy", {"features_extractor_class": MirroredFlattenExtractor}, "extractor"),
        (A2C, "MlpPolicy", {"activation_fn": ReLU}, "activation"),
        (RecurrentPPO, "MlpLstmPolicy", {"lstm_hidden_size": 4}, "is recurrent"),
        (MaskablePPO, "MlpPolicy", {}, "is maskable"),
    ],
)
def test_a_zip_that_cannot_be_matched(tmp_path, algorithm, policy, options, fault):
    model = model_in(vector_env(POLE), algorithm, policy, policy_kwargs=options)
    model.save(tmp_path / "odd.zip")
    for agent in [tmp_path / "odd.zip", model][: 1 + fault.startswith("is ")]:
        with pytest.raises(ExplainerError, match=f"{fault}.*package.module:name"):
            prepare(POLE, agent)


@pytest.mark.parametrize(("algorithm", "env_id"), [(A2C, POLE), (DQN, CAR)])
def test_a_model_trained_under_vec_normalize_needs_its_statistics(tmp_path, algorithm, env_id):
    model_in(vector_env(env_id, "normalize"), algorithm).learn(35).save(file := tmp_path / "a.zip")
    for agent in (file, algorithm.load(file)):
        with pytest.raises(ExplainerError, match=r"under VecNormalize.*--normalizer"):
            prepare(env_id, agent)
    assert prepare(env_id, file, normalizer="none")[1].name == "a"


def test_an_off_policy_zip_is_compared_with_trial_play_where_the_bounds_tell_nothing():
    def prepared(seen):
        model._last_original_obs, model._last_obs = np.float32([[[1, 0, 0]], [seen]])
        return prepare(PENDULUM, model)[0]

    model = model_in(vector_env(PENDULUM), SAC)
    model.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (3,))
    assert prepared([1, 0.01, 0.1]).notice == ""
    assert "may have been trained under VecNormalize" in prepared([-0.5, 0.1, 3]).notice
    assert prepared([-1, 0, 0]).notice == ""  # The episode may just have begun anew.
    with pytest.raises(ExplainerError, match="seems to have been trained under VecNormalize"):
        prepared([5, 0, 0])


@pytest.mark.parametrize(
    ("algorithm", "env_id", "steps"),
    [(A2C, POLE, ()), (DQN, POLE, ()), (DQN, POLE, ["normalize"]), (A2C, "Taxi-v4", ["normalize"])],
)
def test_a_model_that_saw_raw_observations_needs_none(tmp_path, algorithm, env_id, steps):
    env = vector_env(env_id, *steps, norm_obs=False)
    model_in(env, algorithm).learn(35).save(tmp_path / "a.zip")
    task, agent = prepare(env_id, tmp_path / "a.zip", failure="termination")
    assert (task.notice, type(agent).__name__) == ("", "NetworkAgent")
    if steps:
        env.save(tmp_path / "rewards.pkl")
        with_file = load_agent(tmp_path / "a.zip", normalizer=tmp_path / "rewards.pkl")
        assert with_file.digest() == agent.digest()


def test_statistics_that_are_code_or_of_another_task(tmp_path):
    vector_env(CAR, "normalize").save(tmp_path / "car.pkl")
    with pytest.raises(ExplainerError, match=r"normalizer is for .* \(2,\), but .* \(4,\)"):
        prepare(POLE, lambda _: 0, normalizer=tmp_path / "car.pkl")
    (tmp_path / "code.pkl").write_bytes(pickle.dumps(Touching(tmp_path / "ran")))
    with pytest.raises(ExplainerError, match=r"holds pathlib\S+, which is not read"):
        read_normalizer(tmp_path / "code.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def normalized_run(tmp_path_factory):
    model = model_in(vector_env(POLE, "normalize", "stack"))
    return zoo_run(tmp_path_factory.mktemp("run"), model, POLE)


@settings(max_examples=200)
@given(st.sampled_from(["vecnormalize.pkl", "config.yml"]), st.floats(0, 1), st.binary(max_size=4))
def test_a_damaged_file_of_a_run_is_read_or_refused(normalized_run, name, place, garbage):
    sound = (normalized_run / POLE / name).read_bytes()
    start = int(place * len(sound))
    damaged = sound[:start] + garbage + sound[start + 2 :]
    (file := normalized_run / "damaged").write_bytes(damaged)
    with suppress(ExplainerError):
        if name == "config.yml":
            assert parse_zoo_settings(b"env: A-v0", damaged).env_id == "A-v0"
        elif normalizer := read_normalizer(file):
            assert normalizer.mean.shape == normalizer.deviation.shape


def test_python_in_a_runs_settings_is_not_run(tmp_path):
    call = f"!!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']".encode()
    assert parse_zoo_settings(b"env: A-v0", b"frame_stack: 2\ncallback: " + call).frames == 2
    with pytest.raises(ExplainerError, match="env_kwargs holds a Python object"):
        parse_zoo_settings(b"env: A-v0\nenv_kwargs: {a: " + call + b"}", b"{}")
    with pytest.raises(ExplainerError, match="over 12 aliases"):
        parse_zoo_settings(b"env: A-v0\na: &a [1]\nb: [" + b"*a, " * 13 + b"]", b"{}")
    assert not (tmp_path / "ran").exists()


def test_a_run_with_wrappers_needs_a_task_that_the_user_built(tmp_path):
    wrappers = [{"rl_zoo3.wrappers.ActionSmoothingWrapper": {"smoothing_coef": 0.5}}]
    run = zoo_run(tmp_path, model_in(vector_env(POLE)), POLE, env_wrapper=wrappers)
    for task in (None, POLE):
        with pytest.raises(ExplainerError, match=r"inside ActionSmoothingWrapper.*module:Name-v0"):
            prepare(task, run)
    assert prepare(lambda: gymnasium.make(POLE), run)[0].name == POLE


def test_a_run_without_its_statistics_or_a_stacked_zip_without_its_run(tmp_path):
    run = zoo_run(tmp_path, model_in(vector_env(POLE, "normalize", "stack")), POLE)
    (run / POLE / "vecnormalize.pkl").unlink()
    with pytest.raises(ExplainerError, match=r"Cannot read .*vecnormalize\.pkl"):
        prepare(None, run)
    with pytest.raises(ExplainerError, match=r"\(12,\).*\(4,\).*frame stack, give its RL Zoo"):
        prepare(POLE, (run / f"{POLE}.zip").rename(run / "alone.zip"))


def test_a_live_models_own_wrapper_may_change_rewards_but_not_observations():
    class Scaling(VecEnvWrapper):
        factor = 1

        def reset(self):
            return self.factor * self.venv.reset()

        def step_wait(self):
            seen, rewards, *rest = self.venv.step_wait()
            return self.factor * seen, rewards / 10, *rest

    model = model_in(Scaling(vector_env(POLE)))
    assert prepare(POLE, model)[1].name == "DQN"
    Scaling.factor = 2
    with pytest.raises(ExplainerError, match="has a Scaling, which cannot be reproduced"):
        prepare(POLE, model)


def test_an_onnx_file_that_does_not_fit(tmp_path):
    def refused(env_id, network, width, message, **arguments):
        file = export(tmp_path / "a.onnx", network, np.zeros(width, "f"), **arguments)
        with pytest.raises(ExplainerError, match=message):
            prepare(env_id, file)

    refused(POLE, torch.nn.Linear(5, 2), 5, r"shape \['batch', 5\].*shape \(4,\)")
    refused(POLE, torch.nn.Linear(4, 3), 4, r"gives 3 number.*Discrete\(2\)")
    refused(POLE, torch.nn.Linear(4, 1), 4, "is not one of the actions")
    refused(None, torch.nn.Linear(4, 2), 4, "Say which task")
    actor = model_in(vector_env(PENDULUM), SAC).actor
    refused(PENDULUM, actor, 3, "run from -1 to 1.*scales them", deterministic=True)
    refused(PENDULUM, actor, 3, "acts at random", deterministic=False)


def test_an_onnx_file_that_is_damaged_or_has_its_weights_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = export(tmp_path / "a.onnx", torch.nn.Linear(4, 2), np.zeros(4, "f"))
    onnx.save(onnx.load(file), file, save_as_external_data=True, location="w", size_threshold=0)
    with pytest.raises(ExplainerError, match=r"in another file.*external_data=False"):
        load_agent(file)
    file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(ExplainerError, match="damaged"):
        load_agent(file)


@pytest.mark.parametrize(
    ("env_id", "table", "message"),
    [
        ("FrozenLake-v1", np.zeros((4, 16)), r"\(4, 16\), but FrozenLake-v1 needs \(16, 4\):"),
        ("Blackjack-v1", np.zeros((16, 2)), r"needs \(704, 2\) or \(32, 11, 2, 2\)"),
        (POLE, np.zeros((16, 2)), "needs discrete observations.*package.module:name"),
        ("FrozenLake-v1", np.zeros(16), "a column for each action"),
        ("FrozenLake-v1", np.full((16, 4), np.nan), "finite numbers"),
        ("FrozenLake-v1", {0: [1, 2]}, "would have to be unpickled"),
    ],
)
def test_a_q_table_that_does_not_fit(tmp_path, env_id, table, message):
    np.save(tmp_path / "q.npy", table)
    with pytest.raises(ExplainerError, match=message):
        prepare(env_id, tmp_path / "q.npy")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent:act", "cannot be imported: ModuleNotFoundError"),
        ("my_agent:absent", "has no attribute 'absent'"),
        ("my_agent:number", "not 3"),
        ("my_agent:far", "IndexError: index 9"),
        ("my_agent.py:seven", "7 is not one of the actions [0, 1]. It must take one of Box"),
    ],
)
def test_a_name_in_a_module_that_is_no_agent(own_module, name, message):
    own_module("number = 3\nfar = lambda seen: seen[9]\nseven = lambda seen: 7")
    with pytest.raises(ExplainerError, match=re.escape(message)):
        prepare(POLE, name)


def test_a_path_is_never_imported(own_module, tmp_path):
    own_module("open('ran', 'w').close()")
    with pytest.raises(ExplainerError, match="not a shipped agent"):
        prepare(POLE, Path("my_agent:act"))
    assert not (tmp_path / "ran").exists()
