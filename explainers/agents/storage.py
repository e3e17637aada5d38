"""An agent on disk: a folder with `agent.json` and `weights.safetensors`. Nothing is pickled."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

import study_content
from explainers.agents.network import Layer, QAgent
from explainers.errors import ExplainerError
from explainers.files import read_config, replacing, write_json
from explainers.tasks.protocol import Task

FORMAT_VERSION = 1
SHIPPED = Path(study_content.__file__).parent / "agents"
DESCRIPTION, WEIGHTS = "agent.json", "weights.safetensors"


class _Description(BaseModel):
    format_version: int
    name: str
    task: str
    env_config: dict[str, Any]
    observation_shape: tuple[int, ...]


def save_agent(agent: QAgent, folder: Path, record: dict[str, Any]) -> None:
    """`record` says how the agent was made and how well it does."""
    tensors = {
        f"layers.{i}.{part}": values.astype(np.float32)
        for i, layer in enumerate(agent.layers)
        for part, values in zip(("weight", "bias"), layer, strict=True)
    }
    with replacing(folder / WEIGHTS) as partial:
        partial.write_bytes(save(tensors))
    description = _Description(
        format_version=FORMAT_VERSION,
        name=agent.name,
        task=agent.task,
        env_config=agent.env_config,
        observation_shape=agent.observation_shape,
    )
    write_json(folder / DESCRIPTION, {**description.model_dump(), "algorithm": "dqn", **record})


def load_agent(name_or_path: str | Path) -> QAgent:
    """A shipped agent by name, or the folder that `train` wrote, or either file in it."""
    folder = _find(name_or_path)
    fields = read_config(folder / DESCRIPTION)
    if fields.get("format_version") != FORMAT_VERSION:
        raise ExplainerError(
            f"{folder / DESCRIPTION} has format_version {fields.get('format_version')!r}; "
            f"this release reads {FORMAT_VERSION}."
        )
    try:
        about = _Description.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ExplainerError(
            f"{folder / DESCRIPTION} is damaged: {problem['loc'][0]}: {problem['msg']}."
        ) from error
    layers = _read_layers(folder / WEIGHTS, inputs=int(np.prod(about.observation_shape)))
    return QAgent(about.name, about.task, about.env_config, about.observation_shape, layers)


def check_fits(agent: QAgent, task: Task) -> None:
    shape = np.shape(task.start(0).observation())
    if (shape, len(task.actions)) != (agent.observation_shape, agent.action_count):
        raise ExplainerError(
            f"The agent {agent.name!r} takes observations of shape {agent.observation_shape} and "
            f"has {agent.action_count} actions, but this environment gives {shape} and has "
            f"{len(task.actions)}. Use the configuration that the agent was trained with."
        )


def _find(name_or_path: str | Path) -> Path:
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{DESCRIPTION}"))
    if name_or_path in shipped:
        return SHIPPED / name_or_path
    path = Path(name_or_path)
    folder = path.parent if path.name in (DESCRIPTION, WEIGHTS) else path
    if not (folder / DESCRIPTION).is_file():
        raise ExplainerError(
            f"{name_or_path} is neither a shipped agent ({', '.join(shipped)}) "
            f"nor a folder written by `train`, with {DESCRIPTION} in it."
        )
    return folder


def _read_layers(path: Path, inputs: int) -> list[Layer]:
    try:
        tensors = load_file(path)
        layers = [
            (tensors[f"layers.{i}.weight"], tensors[f"layers.{i}.bias"])
            for i in range(max(len(tensors) // 2, 1))
        ]
    except (OSError, SafetensorError, KeyError) as error:
        raise ExplainerError(f"{path} is missing or damaged: {error}") from error
    for weight, bias in layers:
        if weight.shape != (bias.size, inputs):
            raise ExplainerError(f"The layers in {path} do not fit the agent's description.")
        inputs = bias.size
    return layers
