"""Agents as other frameworks make and save them."""

import warnings
from collections import OrderedDict

import gymnasium
import numpy as np
import torch
import yaml
from sb3_contrib import ARS, QRDQN, TQC, CrossQ
from stable_baselines3 import DDPG, DQN, SAC, TD3
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy

POLE, PENDULUM = "CartPole-v1", "Pendulum-v1"


class Contrary(DQNPolicy):
    def _predict(self, observation, deterministic=True):
        return self.q_net(observation).argmin(dim=1)


class MirroredFlattenExtractor(FlattenExtractor):
    def forward(self, observations):
        return -super().forward(observations)


def vector_env(source, *steps, **normalizing):
    """`steps` are "normalize" and "stack", innermost first. The statistics are of random play."""
    env = DummyVecEnv([source if callable(source) else lambda: gymnasium.make(source)])
    for step in steps:
        is_stack = step == "stack"
        env = VecFrameStack(env, 3) if is_stack else VecNormalize(env, clip_obs=2, **normalizing)
    env.seed(0)
    env.action_space.seed(0)
    env.reset()
    for _ in range(50):
        env.step(np.array([env.action_space.sample()]))
    return env


def model_in(env, algorithm=DQN, policy="MlpPolicy", **options):
    """With large random weights, since an untrained policy's outputs are all but equal."""
    if algorithm in (DQN, QRDQN, SAC, TD3, DDPG, TQC, CrossQ):
        options["buffer_size"] = 100
    if policy == "MlpPolicy":
        options["policy_kwargs"] = {"net_arch": [16, 16], **options.get("policy_kwargs", {})}
    model = algorithm(policy, env, **{"seed": 0, "device": "cpu", **options})
    with torch.no_grad():
        for name, weights in model.policy.state_dict().items():
            if weights.is_floating_point():
                weights.normal_(0, 2 / weights[0].numel() ** 0.5 if weights.ndim > 1 else 0.02)
                weights += name.endswith(("ra_var", "scale"))
    if algorithm is ARS:
        model.weights = torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach()
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
    return model


def zoo_run(folder, model, env_id, env_kwargs=None, **config):
    """Saves the model as RL Zoo's training does."""
    (settings := folder / env_id).mkdir(parents=True)
    model.save(folder / f"{env_id}.zip")
    if normalizer := model.get_vec_normalize_env():
        normalizer.save(settings / "vecnormalize.pkl")
        config["normalize"] = True
    if isinstance(model.get_env(), VecFrameStack):
        config["frame_stack"] = 3
    arguments = {"env": env_id, "env_kwargs": env_kwargs, "gym_packages": []}
    config["policy_kwargs"] = {"activation_fn": torch.nn.ReLU, "net_arch": (16, 16)}
    for name, content in (("args.yml", arguments), ("config.yml", config)):
        (settings / name).write_text(yaml.dump(OrderedDict(sorted(content.items()))))
    return folder


class Exported(torch.nn.Module):
    def __init__(self, network, **arguments):
        super().__init__()
        self.network, self.arguments = network, arguments

    def forward(self, observation):
        return self.network(observation, **self.arguments)


def export(path, network, example, output="output", any_batch=True, **arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            Exported(network, **arguments).eval(),
            (torch.as_tensor(np.array([example])),),
            path,
            input_names=["input"],
            output_names=[output],
            dynamic_axes={"input": {0: "batch"}} if any_batch else None,
            dynamo=False,
        )
    return path
