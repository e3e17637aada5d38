"""A live Stable-Baselines3 or sb3-contrib model as an agent."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from inspect import isfunction
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Dict
from stable_baselines3.common import vec_env
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

from explainers.agents.digests import content_digest
from explainers.agents.interface import Agent, Scores
from explainers.agents.normalizing import Normalizer, read_normalizer, refuse_if_normalized
from explainers.agents.pixel_storage import from_cnn_policy
from explainers.agents.sb3 import STOCK_MODULES, agent_from_weights, check_feed_forward
from explainers.agents.spaces import check_same, is_channels_last, is_image, space_of
from explainers.agents.wrapped import Stacking, wrapped
from explainers.core.errors import ExplainerError

TRIAL_OBSERVATIONS = 64
ONLY_FOR_TRAINING = ("env", "replay_buffer", "rollout_buffer", "_logger")
KNOWN_WRAPPERS = (
    vec_env.VecCheckNan,
    vec_env.VecMonitor,
    vec_env.VecNormalize,
    vec_env.VecTransposeImage,
    vec_env.VecVideoRecorder,
)


class ModelAgent(Agent):
    """Asks the model's own `predict`. `normalize` is applied to each observation first."""

    def __init__(self, model: Any, normalize: Any = None) -> None:
        self.name, self._normalize, self._policy = type(model).__name__, normalize, model.policy
        self._model = None  # A stock `predict` only passes the question on to the policy.
        if not _is_stock(model.predict):
            self._model = copy.copy(model)
            vars(self._model).update(dict.fromkeys(ONLY_FOR_TRAINING))
        self._policy.set_training_mode(False)
        if hasattr(self._policy, "q_net") or hasattr(self._policy, "quantile_net"):
            self.abilities = frozenset(["values"])
        elif hasattr(self._policy, "get_distribution") and not model.action_space.shape:
            self.abilities = frozenset(["probabilities"])

    def act(self, observations: Sequence[Any]) -> Sequence[Any]:
        if self._model is None:
            return self._policy.predict(self._batch(observations), deterministic=True)[0]
        singles = map(self._normalize, observations) if self._normalize else observations
        return [self._model.predict(one, deterministic=True)[0] for one in singles]

    @torch.no_grad()
    def values(self, observations: Sequence[Any]) -> Scores:
        if "values" not in self.abilities:
            return super().values(observations)
        seen, _ = self._policy.obs_to_tensor(self._batch(observations))
        if hasattr(self._policy, "q_net"):
            return self._policy.q_net(seen).cpu().numpy()
        return self._policy.quantile_net(seen).mean(dim=1).cpu().numpy()

    @torch.no_grad()
    def probabilities(self, observations: Sequence[Any]) -> Scores:
        if "probabilities" not in self.abilities:
            return super().probabilities(observations)
        seen, _ = self._policy.obs_to_tensor(self._batch(observations))
        return self._policy.get_distribution(seen).distribution.probs.cpu().numpy()

    def digest(self) -> str:
        return content_digest([self._model or self._policy, self._normalize])

    def for_spaces(self, observations: Any, actions: Any, task_name: str) -> Agent:
        own, policy = self._policy.observation_space, self._policy
        if not isinstance(own, Dict) and not is_channels_last(own.shape, observations):
            check_same("observations", space_of(own), space_of(observations), self.name, task_name)
        pair = (space_of(one, with_bounds=True) for one in (policy.action_space, actions))
        check_same("actions", next(pair), next(pair), self.name, task_name)
        return self

    def _batch(self, observations: Sequence[Any]) -> Any:
        batch: Any = np.asarray(observations)
        if isinstance(observations[0], dict):
            batch = {key: np.array([one[key] for one in observations]) for key in observations[0]}
        return self._normalize(batch) if self._normalize else batch


def from_model(model: Any, normalizer: str | Path | None, as_module: bool) -> Agent:
    """With the VecNormalize and the VecFrameStack of its environment, if it has them."""
    name, own = type(model).__name__, model.get_vec_normalize_env()
    for ancestor in type(model.policy).__mro__:
        check_feed_forward(name, ancestor.__module__)
    stacking, statistics, normalize = _stacking(name, model), None, None
    if normalizer is not None:
        statistics = read_normalizer(normalizer)
    elif own and own.norm_obs:
        if type(own) is vec_env.VecNormalize and not isinstance(own.obs_rms, dict):
            deviation = np.sqrt(own.obs_rms.var + own.epsilon)
            statistics = Normalizer(
                own.obs_rms.mean.copy(), deviation, np.array(own.clip_obs, float)
            )
        elif stacking:
            raise _unknown_wrapper(name, own)
        else:
            normalize = own.normalize_obs
    agent: Agent = ModelAgent(model, normalize)
    if not normalize:
        agent = _exact_copy(model, agent, as_module and not statistics) or agent
    space = model.observation_space
    if normalizer is None and not own and isinstance(space, Box):
        last = model._last_obs, model._last_original_obs
        is_off_policy = isinstance(model, OffPolicyAlgorithm)
        refuse_if_normalized(agent, is_off_policy, *last, (space.low, space.high))
    return wrapped(agent, statistics, stacking)


def _exact_copy(model: Any, itself: Agent, as_module: bool) -> Agent | None:
    """Our own network with its weights, if it is all stock parts and answers a trial alike.

    That is many times faster on one observation, and has the digest of the model's zip.
    """
    parts = list(model.policy.modules())
    if any(map(_is_patched, parts)) or not all(map(_is_stock, [model.predict, *map(type, parts)])):
        return None
    space, weights = copy.deepcopy(model.observation_space), model.policy.state_dict()
    options = {**model.policy_kwargs, "squash_output": model.policy.squash_output}
    with suppress(ExplainerError):
        given = (
            itself.name,
            weights,
            space_of(space),
            space_of(model.action_space, with_bounds=True),
        )
        ours: Agent
        if as_module and any(key.endswith("features_extractor.cnn.0.weight") for key in weights):
            ours = from_cnn_policy(*given, options)
        else:
            white = 255 if is_image(space) and model.policy.normalize_images else 1
            ours = agent_from_weights(*given, options, white)
        if isinstance(space, Box) and space.dtype.kind == "f":
            space = Box(-2, 2, space.shape)  # Its own bounds may be near the largest float.
        space.seed(0)
        trial = [space.sample() for _ in range(TRIAL_OBSERVATIONS)]
        answers = (
            [getattr(agent, question)(trial) for agent in (ours, itself)]
            for question in ("act", *itself.abilities)
        )
        if all(np.allclose(first, second, rtol=1e-3, atol=1e-4) for first, second in answers):
            return ours
    return None


def _stacking(name: str, model: Any) -> Stacking | None:
    """Of its VecFrameStack. Other wrappers that change what the model sees or does are refused."""
    env, stacking = model.get_env(), None
    while isinstance(env, vec_env.VecEnvWrapper):
        if type(env) is vec_env.VecFrameStack and env.observation_space.shape and not stacking:
            stack, shape = env.stacked_obs, env.observation_space.shape
            if stack.n_stack > 1:
                axis: Any = 0 if stack.channels_first else -1
                stacking = Stacking(frames=stack.n_stack, shape=shape, axis=axis)
        elif not isinstance(env, KNOWN_WRAPPERS) and not _changes_nothing(env):
            raise _unknown_wrapper(name, env)
        env = env.venv
    return stacking


def _changes_nothing(wrapper: Any) -> bool:
    """Whether it passes on the actions and a first observation as they are."""
    trial, space = object.__new__(type(wrapper)), copy.deepcopy(wrapper.venv.observation_space)
    seen = np.array([space.sample()] * wrapper.num_envs)
    # On a stand-in, so that the user's environments are not reset.
    vars(trial).update(vars(wrapper), venv=SimpleNamespace(reset=seen.copy))
    with suppress(Exception):  # Whatever else it needs of them.
        return _is_stock(wrapper.step_async) and np.array_equal(trial.reset(), seen)
    return False


def _unknown_wrapper(name: str, wrapper: Any) -> ExplainerError:
    return ExplainerError(
        f"The environment of {name} has a {type(wrapper).__name__}, which cannot be reproduced. "
        "Give a function that does what it does to an observation, and then calls `predict`."
    )


def _is_stock(code: Any) -> bool:
    return str(getattr(code, "__module__", "")).startswith((*STOCK_MODULES, "torch.nn."))


def _is_patched(module: Any) -> bool:
    """Whether a torch module has hooks, or attributes in the place of its methods."""
    hidden = (getattr(type(module), name, None) for name in vars(module))
    return bool(module._forward_hooks or module._forward_pre_hooks) or any(map(isfunction, hidden))
