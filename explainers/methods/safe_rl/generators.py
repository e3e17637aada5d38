"""A generator on disk: a folder with `generator.json` and `weights.safetensors`."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import BaseModel, StrictFloat

import study_content
from explainers.agents.convolutional import PixelAgent
from explainers.agents.pixel_storage import load_weights, save_weights
from explainers.core.descriptions import described, read_fields
from explainers.core.errors import ExplainerError
from explainers.core.files import read_config, write_json
from explainers.core.settings import checked
from explainers.methods.safe_rl.learning import Generator
from explainers.methods.safe_rl.settings import GeneratorSettings
from explainers.tasks.pixels.task import PixelTask

FORMAT_VERSION = 1
SHIPPED = Path(study_content.__file__).parent / "generators"
DESCRIPTION, WEIGHTS = "generator.json", "weights.safetensors"

# The generator and its learner, by name, so that only the one in use is loaded.
CLASSES = {
    "objects": ("objects.generator:ObjectGenerator", "objects.learner:ObjectLearner"),
    "safe-rl": ("gans.safe_rl:AttentionGenerator", "gans.safe_rl:PaperLearner"),
    "huber": ("gans.huber:StarGenerator", "gans.huber:HuberLearner"),
    "olson": ("gans.olson:OlsonGenerator", "gans.olson:OlsonLearner"),
}


class _Training(BaseModel):
    episode_seeds: tuple[StrictFloat, StrictFloat] = (0, -1)


class _Description(BaseModel):
    settings: dict[str, Any]
    agent: dict[str, Any]
    env_config: dict[str, Any]
    training: _Training


@dataclass(frozen=True)
class Stored:
    generator: Generator
    about: dict[str, Any]
    """The content of `generator.json`."""


def class_for(settings: GeneratorSettings, learner: bool = False) -> Any:
    name = CLASSES["objects" if settings.draws_objects else settings.method][learner]
    return resolve_name(f"explainers.methods.safe_rl.{name}")


def trained_for(task: PixelTask, agent: PixelAgent) -> dict[str, Any]:
    identity = {"name": agent.name, "sha256": agent.digest()}
    return {"task": task.name, "env_config": task.env_config, "agent": identity}


def save_generator(generator: Generator, folder: Path, about: dict[str, Any]) -> None:
    save_weights(generator.weights(), folder / WEIGHTS)
    write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **about})


def load_generator(path: Path | None, method: str, task: PixelTask, agent: PixelAgent) -> Stored:
    """With no path, the shipped one that was trained for this agent."""
    folder = _shipped(method, agent) if path is None else path.parent if path.is_file() else path
    about = read_description(folder)
    settings = checked(GeneratorSettings, about["settings"])
    if settings.method != method:
        raise ExplainerError(f"{folder} holds a generator for {settings.method}, not {method}.")
    if about["agent"].get("sha256") != agent.digest():
        raise ExplainerError(
            f"The generator {folder} was trained for other weights ({about['agent'].get('name')}). "
            f"Train one for {agent.name} with `train generator`."
        )
    cameras = (config.get("observation") for config in (about["env_config"], task.env_config))
    lanes = (config.get("lanes_count", 3) for config in (about["env_config"], task.env_config))
    if about.get("task") != task.name or next(cameras) != next(cameras) or len(set(lanes)) > 1:
        raise ExplainerError(f"The generator {folder} was trained on another task, view or road.")
    weights = load_weights(folder / WEIGHTS)
    try:
        if not all(part.isfinite().all() for key, part in weights.items() if "library." not in key):
            raise ValueError("some weights are not numbers")
        generator = class_for(settings).from_weights(task, agent, settings, weights)
    except (KeyError, IndexError, RuntimeError, TypeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ExplainerError(f"{folder / WEIGHTS} is damaged: {reason}") from error
    return Stored(generator.to(agent.device).eval(), about)


def read_description(folder: Path) -> dict[str, Any]:
    if not (folder / DESCRIPTION).is_file():
        raise ExplainerError(f"{folder} is not a folder written by `train generator`.")
    about = read_fields(folder / DESCRIPTION, FORMAT_VERSION)
    described(_Description, about, folder / DESCRIPTION)
    return about


def _shipped(method: str, agent: PixelAgent) -> Path:
    for path in sorted(SHIPPED.glob(f"*/{DESCRIPTION}")):
        about = read_config(path)
        if (about["settings"]["method"], about["agent"]["sha256"]) == (method, agent.digest()):
            return path.parent
    raise ExplainerError(
        f"No {method} generator is shipped for {agent.name}. Make one with `train generator "
        f"--method {method} --agent ... --out DIR`, and give it with --generator DIR."
    )
