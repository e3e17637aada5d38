"""Train a DQN with Stable-Baselines3."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from stable_baselines3 import DQN

from explainers.agents.evaluation import VALIDATION_FIRST_SEED, Evaluation, evaluate
from explainers.agents.network import QAgent
from explainers.agents.recipes import DQNSettings
from explainers.tasks.protocol import Task

CHECKPOINT_STEPS = 5_000


@dataclass(frozen=True)
class Checkpoint:
    steps: int
    agent: QAgent
    validation: Evaluation


def train_dqn(
    task: Task,
    settings: DQNSettings,
    name: str,
    on_checkpoint: Callable[[int, Checkpoint], None] = lambda steps, best: None,
) -> Checkpoint:
    """The checkpoint of highest mean return on the validation episodes.

    A DQN's crash rate can double between two checkpoints, so the last one is a matter of luck.
    `on_checkpoint` gets the number of steps done and the best checkpoint so far.
    """
    model = _make_model(task, settings)
    seeds = range(VALIDATION_FIRST_SEED, VALIDATION_FIRST_SEED + settings.validation_episodes)
    best: list[Checkpoint] = []

    def after_step(*_: object) -> bool:
        steps = model.num_timesteps
        if steps % CHECKPOINT_STEPS == 0 or steps == settings.steps:
            agent = _agent_of(model, task, name)
            latest = Checkpoint(steps, agent, evaluate(task, agent, seeds))
            best[:] = [max([latest, *best], key=lambda point: point.validation.mean_return)]
            on_checkpoint(steps, best[0])
        return steps < settings.steps

    model.learn(settings.steps, callback=after_step)
    return best[0]


def _make_model(task: Task, settings: DQNSettings) -> DQN:
    torch.set_num_threads(1)  # More threads only slow a network this small.
    return DQN(
        "MlpPolicy",
        task.make_env(),
        policy_kwargs={"net_arch": list(settings.hidden_sizes)},
        learning_rate=settings.learning_rate,
        gamma=settings.gamma,
        batch_size=settings.batch_size,
        buffer_size=settings.buffer_size,
        learning_starts=settings.learning_starts,
        train_freq=settings.steps_per_update,
        target_update_interval=settings.target_update_steps,
        exploration_fraction=settings.exploration_fraction,
        exploration_final_eps=settings.final_epsilon,
        seed=settings.seed,
        device="cpu",
    )


def _agent_of(model: DQN, task: Task, name: str) -> QAgent:
    linear = [part for part in model.q_net.q_net if isinstance(part, torch.nn.Linear)]
    layers = [(part.weight.detach().numpy(), part.bias.detach().numpy()) for part in linear]
    shape = tuple(model.observation_space.shape or ())
    return QAgent(name, task.name, task.env_config, shape, layers)
