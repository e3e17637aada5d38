"""Reinforcement learning from pixels with Stable-Baselines3, afresh or after imitation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from explainers.agents.convolutional import Architecture, Trunk, shifted_at_random
from explainers.agents.training.pixel_recipes import (
    ENVIRONMENTS,
    FINAL_RATE_SHARE,
    PixelTrainingSettings,
)
from explainers.agents.training.pixel_student import Student, Weights
from explainers.core.budget import Budget
from explainers.tasks.pixels.task import PixelTask

ALGORITHMS: dict[str, Any] = {"dqn": DQN, "ppo": PPO, "a2c": A2C}
ANCHOR_BATCH = 32


class Reinforcement:
    def __init__(
        self,
        task: PixelTask,
        settings: PixelTrainingSettings,
        architecture: Architecture,
        arguments: dict[str, Any],
        budget: Budget,
        device: Any,
    ) -> None:
        """Its schedules follow `budget`, as the number of steps may not be known beforehand."""

        def falling_rate(_: float) -> float:
            return arguments["learning_rate"] * max(1 - budget.share, FINAL_RATE_SHARE)

        self.budget, self._is_trained = budget, False
        self.model = model = ALGORITHMS[settings.algorithm](
            "CnnPolicy",
            _environments(task),
            policy_kwargs={
                "features_extractor_class": _Extractor,
                "features_extractor_kwargs": {"architecture": architecture},
                "net_arch": list(architecture.hidden),
                "activation_fn": nn.ReLU,
                "normalize_images": False,
                "optimizer_kwargs": {"fused": True},
            },
            seed=(settings.seed + budget.steps) % 2**32,  # Resumed, it plays new episodes.
            device=device,
            **{**arguments, "learning_rate": falling_rate},
        )
        if exploration := getattr(model, "exploration_schedule", None):
            model.exploration_schedule = lambda _: exploration(1 - budget.share)
        policy = model.policy
        if isinstance(model, DQN):
            self.extractor, self.head = policy.q_net.features_extractor, policy.q_net.q_net
        else:
            self.extractor = policy.features_extractor
            self.head = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        self.agent = nn.ModuleDict({"trunk": self.extractor.trunk, "head": self.head})

    def start_from(self, student: Student, anchor_weight: float) -> None:
        """Take over what was learnt by imitation, and hold on to it.

        Each update also pulls the agent's preferences towards the student's, as in kickstarting
        (Schmitt et al., 2018). Without that, the noise of the first updates wipes them out.
        """
        policy = self.model.policy
        self.agent.load_state_dict(student.agent_weights())
        if isinstance(self.model, DQN):
            policy.q_net_target.load_state_dict(policy.q_net.state_dict())
        else:
            policy.mlp_extractor.value_net.load_state_dict(student.head[:-1].state_dict())
            policy.value_net.load_state_dict(student.value_weights())

        def pull(*_: object) -> None:
            frames = self._recent_frames()
            with torch.no_grad():
                wanted = student(frames)[0].softmax(dim=1)
            with torch.enable_grad():
                logits = self.head(self.extractor(frames)) / (student.q_per_logit or 1.0)
                (anchor_weight * cross_entropy(logits, wanted)).backward()

        if anchor_weight:
            policy.optimizer.register_step_pre_hook(pull)
        self._is_trained = True

    def state(self) -> dict[str, Any]:
        """DQN's replay buffer is left out, for its size. It fills again."""
        policy = self.model.policy
        return {"policy": policy.state_dict(), "optimizer": policy.optimizer.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.model.policy.load_state_dict(state["policy"])
        self.model.policy.optimizer.load_state_dict(state["optimizer"])
        self._is_trained = True

    def agent_weights(self) -> Weights:
        return self.agent.state_dict()

    def run(self, after_step: Callable[[], None]) -> None:
        """Learn until the budget is spent."""
        model, first_update, updates = self.model, None, 0
        if self._is_trained and isinstance(model, DQN):
            # Until `learning_starts` DQN would play at random. This one plays, and only waits.
            first_update, model.learning_starts = model.learning_starts, 0
            updates, model.gradient_steps = model.gradient_steps, 0

        def on_step(*_: object) -> bool:
            if first_update is not None and model.num_timesteps > first_update:
                model.gradient_steps = updates
            self.budget.spend(ENVIRONMENTS)
            after_step()
            return self.budget.share < 1

        if self.budget.share < 1:
            model.learn(2**53, callback=on_step, log_interval=None)

    def _recent_frames(self) -> Tensor:
        if isinstance(self.model, DQN):
            buffer: Any = self.model.replay_buffer
            return buffer.sample(ANCHOR_BATCH).observations
        return next(self.model.rollout_buffer.get(ANCHOR_BATCH)).observations


def _environments(task: PixelTask) -> VecEnv:
    if task.is_atari:
        from explainers.tasks.pixels import atari_vector  # It needs the atari extra.

        if set(task.env_config) <= atari_vector.ARGUMENTS:
            return atari_vector.AtariGames(task, ENVIRONMENTS)
    return DummyVecEnv([partial(task.make_env, training=True)] * ENVIRONMENTS)


class _Extractor(BaseFeaturesExtractor):
    def __init__(self, observation_space: Any, architecture: Architecture) -> None:
        super().__init__(observation_space, architecture.features)
        self.trunk = Trunk(architecture)

    def forward(self, frames: Tensor) -> Tensor:
        if self.training:
            frames = shifted_at_random(frames)
        return self.trunk.from_gray_levels(frames)
