"""Train a pixel agent with Stable-Baselines3."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import Tensor

from explainers.agents.convolutional import Architecture, PixelAgent, Trunk, shifted
from explainers.agents.devices import choose_device
from explainers.agents.evaluation import TEST_FIRST_SEED, VALIDATION_FIRST_SEED
from explainers.agents.pixel_evaluation import MIN_SHARE, action_shares, play_agent, score_agent
from explainers.agents.training import pixel_recipes as recipes
from explainers.agents.training.pixel_recipes import PixelTrainingSettings
from explainers.core.budget import Budget
from explainers.core.errors import ExplainerError
from explainers.tasks.pixels.task import PixelTask

ALGORITHMS: dict[str, Any] = {"dqn": DQN, "ppo": PPO, "a2c": A2C}
LIBRARIES = ("xrl-study-platform", "stable-baselines3", "torch")
CHECKPOINT_SHARES = (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 1.0)
FINAL_RATE_SHARE = 0.05


def train_pixel_agent(
    task: PixelTask,
    settings: PixelTrainingSettings,
    name: str,
    on_step: Callable[[Budget], None] = lambda budget: None,
    on_checkpoint: Callable[[PixelAgent], None] = lambda best: None,
) -> PixelAgent:
    """The checkpoint of highest mean return on the validation episodes, scored on other ones.

    One that nearly always does the same leaves nothing to explain, so it is the last resort.
    """
    steps = settings.steps or (None if settings.minutes else recipes.DEFAULT_STEPS)
    architecture, arguments = _architecture(task, settings), _arguments(task, settings)
    budget = Budget(steps, settings.minutes)
    model = _make_model(task, settings, architecture, arguments, budget)
    validation, test = recipes.EPISODES.get(task.name, recipes.GAME_EPISODES)
    validation, test = settings.validation_episodes or validation, settings.test_episodes or test
    env, due, kept = task.make_env(), list(CHECKPOINT_SHARES), list[tuple[Any, ...]]()

    def best() -> PixelAgent:
        *_, step, agent = max(kept, key=lambda checkpoint: checkpoint[:-1])
        chosen = settings.model_dump(include={"algorithm", "network", "seed"})
        agent.about["training"] = {**chosen, **arguments, **budget.used(), "kept_step": step}
        agent.about["versions"] = {library: version(library) for library in LIBRARIES}
        return agent

    def after_step(*_: object) -> bool:
        budget.spend(recipes.ENVIRONMENTS)
        on_step(budget)
        if budget.share >= due[0]:
            due[:] = [share for share in due if share > budget.share]
            agent = _agent_of(model, name, architecture, task)
            seeds = range(VALIDATION_FIRST_SEED, VALIDATION_FIRST_SEED + validation)
            played = play_agent(env, agent, seeds)
            varies = action_shares(task, played).max() < 1 - MIN_SHARE
            kept.append((varies, played.returns.mean(), budget.steps, agent))
            on_checkpoint(best())
        return bool(due)

    budget.start()
    model.learn(2**53, callback=after_step, log_interval=None)
    agent = best()
    agent.about["test"] = score_agent(task, agent, range(TEST_FIRST_SEED, TEST_FIRST_SEED + test))
    return agent


class _Extractor(BaseFeaturesExtractor):
    """In training each batch is moved by up to a pixel (Kostrikov, Yarats and Fergus, 2021), so
    that the agent's decisions do not hang on where exactly a pixel falls."""

    def __init__(self, observation_space: Any, architecture: Architecture) -> None:
        super().__init__(observation_space, architecture.features)
        self.trunk = Trunk(architecture)

    def forward(self, frames: Tensor) -> Tensor:
        if self.training:
            frames = shifted(frames, *torch.randint(-1, 2, (2,)).tolist())
        return self.trunk.after_map(self.trunk.last_map(frames, white=255))


def _architecture(task: PixelTask, settings: PixelTrainingSettings) -> Architecture:
    shape = {"size": task.size, "outputs": len(task.action_of)}
    architecture = Architecture(**shape, **recipes.NETWORKS[settings.network])
    if min(architecture.map_shape) < 1:
        raise ExplainerError(
            f"Frames of {task.size} are too small for the {settings.network} network."
        )
    return architecture


def _arguments(task: PixelTask, settings: PixelTrainingSettings) -> dict[str, Any]:
    given = settings.model_dump(include={"learning_rate", "gamma"}, exclude_none=True)
    gamma = recipes.ROAD_GAMMA if task.road else recipes.GAME_GAMMA
    own = recipes.TASK_RECIPES.get((task.name, settings.algorithm), {})
    return {"gamma": gamma, **recipes.RECIPES[settings.algorithm], **own, **given}


def _make_model(
    task: PixelTask,
    settings: PixelTrainingSettings,
    architecture: Architecture,
    arguments: dict[str, Any],
    budget: Budget,
) -> Any:
    """Its schedules follow `budget`, because the number of steps may not be known beforehand."""

    def falling_rate(_: float) -> float:
        return arguments["learning_rate"] * max(1 - budget.share, FINAL_RATE_SHARE)

    model = ALGORITHMS[settings.algorithm](
        "CnnPolicy",
        DummyVecEnv([partial(task.make_env, training=True)] * recipes.ENVIRONMENTS),
        policy_kwargs={
            "features_extractor_class": _Extractor,
            "features_extractor_kwargs": {"architecture": architecture},
            "net_arch": list(architecture.hidden),
            "activation_fn": torch.nn.ReLU,
            "normalize_images": False,
            "optimizer_kwargs": {"fused": True},
        },
        seed=settings.seed,
        device=choose_device(settings.device),
        **{**arguments, "learning_rate": falling_rate},
    )
    if exploration := getattr(model, "exploration_schedule", None):
        model.exploration_schedule = lambda _: exploration(1 - budget.share)
    return model


def _agent_of(model: Any, name: str, architecture: Architecture, task: PixelTask) -> PixelAgent:
    policy = model.policy
    if isinstance(model, DQN):
        trunk, head = policy.q_net.features_extractor.trunk, policy.q_net.q_net
    else:
        trunk = policy.features_extractor.trunk
        head = torch.nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
    weights = {**trunk.state_dict(prefix="trunk."), **head.state_dict(prefix="head.")}
    on_cpu = {key: value.cpu() for key, value in weights.items()}
    return PixelAgent(name, architecture, on_cpu, {"task": task.name}).for_task(task)
