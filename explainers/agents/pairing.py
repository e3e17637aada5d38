"""Put an agent together with its task, and refuse a pair that does not fit."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explainers.agents.interface import Agent, as_agent
from explainers.agents.network import NetworkAgent
from explainers.agents.sb3 import from_model
from explainers.agents.storage import check_fits, load_agent
from explainers.core.errors import ExplainerError
from explainers.tasks import environment_of, make_task
from explainers.tasks.failure_rules import NO_FAILURE, FailureSpec
from explainers.tasks.pixels import PIXEL_TASKS
from explainers.tasks.pixels.task import PixelTask
from explainers.tasks.protocol import Task

if TYPE_CHECKING:
    from explainers.agents.convolutional import PixelAgent


def prepare(
    source: Any,
    agent: Any,
    env_config: Mapping[str, Any] | None = None,
    failure: FailureSpec | None = None,
    *,
    normalizer: str | Path | None = None,
    device: str = "cpu",
    as_module: bool = False,
) -> tuple[Task, Agent]:
    """The task and the agent, ready to play. A stored agent brings its task and configuration.

    `env_config` amends that configuration. `as_module` asks for the ability "torch module" of a
    live model that can be given it.
    """
    if isinstance(agent, str | Path):
        agent = load_agent(agent)
    elif hasattr(agent, "predict") and hasattr(agent, "policy"):
        agent = from_model(agent)
    if hasattr(agent, "for_task"):
        return _with_pixels(source, agent, env_config, failure, device)
    if not callable(agent):
        raise ExplainerError(f"An agent is a function from observation to action, not {agent!r}.")
    if not isinstance(agent, NetworkAgent):
        return make_task(source, env_config, failure), as_agent(agent)
    source = source or agent.task or "highway"
    stored = agent.env_config if environment_of(source) == environment_of(agent.task) else {}
    task = make_task(source, {**stored, **(env_config or {})}, failure)
    check_fits(agent, task)
    return task, agent


def prepare_pixels(
    name: str | None,
    agent_source: str | Path,
    env_config: Mapping[str, Any] | None = None,
    device: str = "auto",
) -> "tuple[PixelTask, PixelAgent]":
    """As `prepare`, for training on the frames that a convolutional agent sees."""
    ready: Any = prepare(name, agent_source, env_config, NO_FAILURE, device=device, as_module=True)
    task, agent = ready
    if "torch module" not in agent.abilities:
        raise ExplainerError(
            f"The agent {agent.name} does not see pixels. Use highway-pixels-dqn, one from "
            "`train pixel-agent`, or a Stable-Baselines3 CnnPolicy."
        )
    return task.pixels, agent


def _with_pixels(
    name: Any,
    agent: "PixelAgent",
    env_config: Mapping[str, Any] | None,
    failure: FailureSpec | None,
    device: str,
) -> tuple[Task, Agent]:
    from explainers.agents.devices import choose_device
    from explainers.tasks.pixels.observed import make_observed_task

    place = choose_device(device)
    own, stored = agent.about.get("task"), agent.about.get("env_config", {})
    if own and name not in (None, own):
        raise ExplainerError(f"The agent {agent.name} was trained on {own}, not on {name}.")
    if not (name := name or own):
        raise ExplainerError(f"Say which task {agent.name} plays: --task {'|'.join(PIXEL_TASKS)}.")
    task: Any = make_observed_task(name, {**stored, **(env_config or {})}, failure)
    if task.pixels.road and not own and "observation" not in (env_config or {}):
        # Its size alone does not tell the scale, and at a wrong one the agent would act at random.
        raise ExplainerError(
            f"Give the `observation` that {agent.name} was trained with, in --env-config."
        )
    ready = agent.for_task(task.pixels)
    if task.env_config != stored:
        ready.about.pop("test", None)  # It was scored in other conditions.
    return task, ready.to(place)
