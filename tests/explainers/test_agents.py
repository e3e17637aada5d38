import base64
import io
import json
import pickle
import shutil
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from explainers import ExplainerError, explain, load_agent
from explainers.agents.evaluation import TEST_FIRST_SEED, evaluate
from explainers.agents.network import ACTIVATIONS
from explainers.agents.pairing import prepare
from explainers.agents.storage import SHIPPED, save_agent
from explainers.agents.training.network import train
from explainers.agents.training.network_recipes import TrainingSettings
from explainers.tasks import make_task


class Shaped(gymnasium.Env):
    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions


BOX = spaces.Box(-3, 3, (2, 3))
UNEVEN = spaces.Box(np.float32([-1e-3, 2]), np.float32([0.5, 30]))


def saved(path, kind=DQN, observations=BOX, actions=None, **options):
    env = Shaped(observations, actions or spaces.Discrete(4))
    model = kind("MlpPolicy", env, seed=0, device="cpu", **options)
    with torch.no_grad():  # An untrained policy's outputs are all but equal.
        for weights in model.policy.parameters():
            weights.normal_(0, 1.5 / weights.shape[-1] ** 0.5)
    model.save(path)
    return model


def rewrite(path, **members):
    with zipfile.ZipFile(path) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in content.items():
            archive.writestr(name, members.get(name.replace(".", "_"), lambda same: same)(data))


def assert_acts_like(agent, model):
    model.observation_space.seed(0)
    seen = [model.observation_space.sample() for _ in range(60)]
    expected = [model.predict(one, deterministic=True)[0] for one in seen]
    np.testing.assert_allclose([agent(one) for one in seen], expected, rtol=1e-4, atol=1e-4)
    assert len(np.unique(expected)) > 1


@pytest.mark.parametrize(
    ("kind", "observations", "actions", "options"),
    [
        (DQN, BOX, None, {"policy_kwargs": {"net_arch": [8] * 7}}),
        (DQN, spaces.Discrete(16), None, {}),
        (PPO, spaces.MultiDiscrete([3, 5]), spaces.MultiDiscrete([3, 2, 4]), {}),
        (PPO, BOX, spaces.MultiBinary(3), {}),
        (PPO, BOX, UNEVEN, {"policy_kwargs": {"net_arch": {"pi": [9], "vf": [5, 5]}}}),
        (PPO, BOX, UNEVEN, {"use_sde": True, "policy_kwargs": {"squash_output": True}}),
        (A2C, BOX, None, {}),
        (SAC, BOX, UNEVEN, {"buffer_size": 10}),
        (SAC, BOX, UNEVEN, {"buffer_size": 10, "use_sde": True}),
        (TD3, BOX, UNEVEN, {"buffer_size": 10}),
        *[
            (PPO, BOX, UNEVEN, {"policy_kwargs": {"activation_fn": getattr(torch.nn, name)}})
            for name in ACTIVATIONS
        ],
    ],
)
def test_a_zip_acts_as_stable_baselines_does_and_so_does_our_copy_of_it(
    tmp_path, kind, observations, actions, options
):
    model = saved(tmp_path / "model.zip", kind, observations, actions, **options)
    agent = load_agent(tmp_path / "model")
    assert_acts_like(agent, model)
    save_agent(agent, tmp_path / "ours", {})
    assert_acts_like(load_agent(tmp_path / "ours"), model)


def test_a_zip_in_the_layout_of_older_versions_is_read(tmp_path):
    """Gym's summaries, pickles that no longer load, a shared layer and torch's old file format."""
    model = saved(tmp_path / "old.zip", PPO)

    def old_data(content):
        data, dead = json.loads(content), {":serialized:": "gAWVbm90IGEgcGlja2xl"}
        box = {":type:": "<class 'gym.spaces.box.Box'>", "shape": [2, 3], "dtype": "float32"}
        discrete = {":type:": "<class 'gym.spaces.discrete.Discrete'>", "n": 4, "shape": []}
        old = {
            "observation_space": box | dead,
            "action_space": discrete | dead,
            "policy_class": dead,
        }
        return json.dumps(data | old)

    def old_weights(content):
        names = {"policy_net.0": "shared_net.0", "policy_net.2": "policy_net.0"}
        weights, file = {}, io.BytesIO()
        for key, values in torch.load(io.BytesIO(content)).items():
            weights[next((key.replace(a, b) for a, b in names.items() if a in key), key)] = values
        torch.save(weights, file, _use_new_zipfile_serialization=False)
        return file.getvalue()

    rewrite(tmp_path / "old.zip", data=old_data, policy_pth=old_weights)
    assert_acts_like(load_agent(tmp_path / "old.zip"), model)


def test_nothing_in_a_zip_is_unpickled(tmp_path):
    marker = tmp_path / "was-run"

    class Payload:
        def __reduce__(self):
            return Path.touch, (marker,)

    def with_payloads(content):
        data = json.loads(content)
        for value in data.values():
            if isinstance(value, dict) and ":serialized:" in value:
                value[":serialized:"] = base64.b64encode(pickle.dumps(Payload())).decode()
        return json.dumps(data)

    model = saved(tmp_path / "model.zip")
    rewrite(tmp_path / "model.zip", data=with_payloads)
    assert_acts_like(load_agent(tmp_path / "model.zip"), model)
    file = io.BytesIO()
    torch.save(Payload(), file)
    rewrite(tmp_path / "model.zip", policy_pth=lambda _: file.getvalue())
    with pytest.raises(ExplainerError, match="damaged"):
        load_agent(tmp_path / "model.zip")
    assert not marker.exists()


@pytest.mark.parametrize("keep", [0, 0.5, 0.99])
def test_a_damaged_agent_gets_a_plain_message(tmp_path, keep):
    saved(tmp_path / "model.zip")
    shutil.copytree(SHIPPED / "highway-dqn", tmp_path / "ours")
    for path in (tmp_path / "model.zip", tmp_path / "ours" / "weights.safetensors"):
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * keep)])
        with pytest.raises(ExplainerError, match="damaged"):
            load_agent(path)


def test_a_network_that_we_would_run_wrongly_is_refused(tmp_path):
    saved(tmp_path / "odd.zip", policy_kwargs={"activation_fn": torch.nn.Mish})
    with pytest.raises(ExplainerError, match="activation Mish"):
        load_agent(tmp_path / "odd.zip")


def test_a_mismatch_of_spaces_names_both_sides(tmp_path):
    saved(tmp_path / "model.zip", observations=spaces.Box(-1, 1, (5, 5)))
    with pytest.raises(ExplainerError, match=r"actions of .* \(4 options\).*\(5 options\)"):
        explain("highway", tmp_path / "model.zip")
    with pytest.raises(ExplainerError, match=r"shape \(15, 8\).*shape \(4,\).*--env-config"):
        explain("CartPole-v1", "highway-dqn")


@pytest.mark.parametrize("action", [7, 1.5, None, [1, 2], "left"])
def test_a_function_that_returns_no_action_gets_a_plain_message(action):
    with pytest.raises(ExplainerError, match="action"):
        explain("highway", lambda seen: action)


@pytest.mark.parametrize(
    ("name", "config", "algorithm", "ran"),
    [
        ("highway", {}, None, "dqn"),
        ("highway", {}, "ppo", "ppo"),
        ("CartPole-v1", {}, "a2c", "a2c"),
        ("farm", {"watering": "continuous"}, None, "sac"),
    ],
)
def test_each_algorithm_trains_and_its_seed_decides_the_weights(name, config, algorithm, ran):
    def trained(seed):
        settings = TrainingSettings(
            algorithm=algorithm, steps=240, seed=seed, validation_episodes=2
        )
        return train(make_task(name, config), settings, "tiny")

    first = trained(0)
    assert (first.recipe["algorithm"], first.steps, first.agent.task) == (ran, 240, name)
    assert first.agent.digest() == trained(0).agent.digest() != trained(1).agent.digest()


def test_training_learns():
    settings = TrainingSettings(algorithm="ppo", steps=8200, validation_episodes=5)
    assert train(make_task("CartPole-v1"), settings, "pole").validation.mean_length > 100


def test_an_algorithm_that_does_not_fit_the_actions_is_refused():
    with pytest.raises(ExplainerError, match=r"dqn cannot learn .* Use sac"):
        train(make_task("Pendulum-v1"), TrainingSettings(algorithm="dqn"), "x")


@pytest.mark.parametrize(("name", "low", "high"), [("highway", 0.10, 0.35), ("farm", 0.01, 0.35)])
def test_a_shipped_agent_scores_what_it_says_and_beats_every_constant_action(
    request, name, low, high
):
    task, agent = request.getfixturevalue(name)
    stated = json.loads((SHIPPED / agent.name / "agent.json").read_bytes())["test"]
    seeds = range(TEST_FIRST_SEED, TEST_FIRST_SEED + stated["episodes"])
    score = evaluate(task, agent, seeds)
    assert (score.failure_rate, score.mean_return) == pytest.approx(
        (stated["failure_rate"], stated["mean_return"])
    )
    assert low <= score.failure_rate <= high
    for action in task.actions.all:
        assert evaluate(task, lambda _, a=action: a, seeds[:300]).mean_return < score.mean_return


def test_a_model_in_memory_is_explained_like_its_zip(tmp_path):
    DQN("MlpPolicy", "CartPole-v1", seed=0, buffer_size=10).save(tmp_path / "pole.zip")
    run = {"episodes": 1, "baselines": ["all"], "worlds": 1}
    from_zip = explain("CartPole-v1", tmp_path / "pole.zip", **run)
    for _ in range(2):
        model = DQN.load(tmp_path / "pole.zip")
        assert explain("CartPole-v1", model, out=tmp_path / "out", render=False, **run) == from_zip
    with pytest.raises(ExplainerError, match=r"shape \(4,\).*shape \(6,\)"):
        explain("Acrobot-v1", model, failure="termination")


def test_a_model_under_vec_normalize_sees_normalized_observations():
    env = VecNormalize(DummyVecEnv([lambda: gymnasium.make("Pendulum-v1")]))
    env.obs_rms.mean[:] = 5
    model, seen = PPO("MlpPolicy", env, seed=0), np.float32([1, 0, 2])
    _, agent = prepare("Pendulum-v1", model, None, None)
    right, raw = (model.predict(x, deterministic=True)[0] for x in (env.normalize_obs(seen), seen))
    assert agent(seen) == pytest.approx(right, rel=1e-5) != raw
