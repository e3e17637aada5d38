"""An RL Zoo run: `ENV.zip`, beside a folder `ENV` with its settings and its statistics."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from explainers.agents.interface import Agent
from explainers.agents.normalizing import read_normalizer
from explainers.agents.sb3_zip import read_sb3_zip
from explainers.agents.wrapped import Stacking, wrapped
from explainers.agents.zoo_settings import ARGUMENTS, CONFIG, STATISTICS, parse_zoo_settings
from explainers.core.errors import ExplainerError
from explainers.core.files import read_small_file
from explainers.tasks import environment_of
from explainers.tasks.protocol import Task

CHECKPOINT = re.compile(r"best_model|rl_model_\d+_steps")
HARMLESS_WRAPPERS = {"Monitor", "VecMonitor", "RecordEpisodeStatistics"}
TRAINING_AIDS = {"terminal_on_life_loss", "clip_reward"}
"""The arguments of AtariWrapper that change neither what an agent sees nor what it does."""
GAMES = {
    "PongNoFrameskip-v4": "pong",
    "SpaceInvadersNoFrameskip-v4": "space-invaders",
    "MsPacmanNoFrameskip-v4": "ms-pacman",
}


def find_zoo_run(path: Path) -> tuple[Path, Path] | None:
    """The zip and the folder of settings, given a run's folder or one of its zips."""
    run = path if path.is_dir() else path.parent
    if path.is_file() and not CHECKPOINT.fullmatch(path.stem):
        return (path, run / path.stem) if (run / path.stem / ARGUMENTS).is_file() else None
    if len(found := [file.parent for file in run.glob(f"*/{ARGUMENTS}")]) != 1:
        return None
    for file in (path, run / f"{found[0].name}.zip", run / "best_model.zip"):
        if file.is_file():
            return file, found[0]
    raise ExplainerError(f"The RL Zoo run {path} has no {found[0].name}.zip. Give one of its zips.")


def read_zoo_run(file: Path, folder: Path, normalizer: str | Path | None) -> Agent:
    from explainers.tasks.general.sources import is_road_id

    run = parse_zoo_settings(*(read_small_file(folder / name) for name in (ARGUMENTS, CONFIG)))
    if normalizer is None and (run.is_normalized or (folder / STATISTICS).exists()):
        normalizer = folder / STATISTICS
    agent: Any = read_sb3_zip(file, is_normalizer_known=True)
    wrappers, stacking = run.wrappers.keys() - HARMLESS_WRAPPERS, None
    if "torch module" not in agent.abilities:
        agent.task, agent.env_config = run.env_id, run.env_kwargs
        if is_road_id(run.env_id):
            agent.env_config = run.env_kwargs.get("config", {})
        if run.frames > 1:
            stacking = _stacking(run.frames, agent.observations.shape)
    elif game := GAMES.get(run.env_id):
        agent.about |= {"task": game, "env_config": run.env_kwargs}
        if run.wrappers.get("AtariWrapper", {}).keys() <= TRAINING_AIDS:
            wrappers.discard("AtariWrapper")
    if wrappers:
        agent.task_checks += (partial(_check_wrapped, agent.name, run.env_id, sorted(wrappers)),)
    return wrapped(agent, None if normalizer is None else read_normalizer(normalizer), stacking)


def _stacking(frames: int, shape: tuple[int, ...]) -> Stacking:
    try:
        return Stacking(frames=frames, shape=shape)
    except ValidationError as error:
        raise ExplainerError(f"The run's frame_stack, {frames}, is too large.") from error


def _check_wrapped(name: str, env_id: str, wrappers: list[str], task: Task) -> None:
    """Only an environment that the user has built can have them."""
    source = getattr(task, "source", None)
    is_users = source and not hasattr(task, "pixels") and not source.is_by_id
    if not is_users and (hasattr(task, "pixels") or same_environment(task.name, env_id)):
        raise ExplainerError(
            f"{name} was trained on {env_id} inside {', '.join(wrappers)}, which cannot be "
            "reproduced. Register the wrapped environment in a module of yours and give it as "
            "--task module:Name-v0, or give the library a function that builds it."
        )


def same_environment(first: Any, second: Any) -> bool:
    """Whether two tasks are names of one environment, in any of its versions."""
    names = [environment_of(one) for one in (first, second) if isinstance(one, str)]
    return len(names) == 2 and len({re.sub(r"-v\d+$", "", name) for name in names}) == 1
