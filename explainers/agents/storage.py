"""An agent on disk: a folder with `agent.json` and `weights.safetensors`. Nothing is pickled."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

import study_content
from explainers.agents.network import Head, Layer, NetworkAgent
from explainers.agents.sb3 import read_sb3_zip
from explainers.agents.spaces import Space, space_of
from explainers.core.descriptions import described, read_fields
from explainers.core.errors import ExplainerError
from explainers.core.files import replacing, write_json
from explainers.tasks.protocol import Task

if TYPE_CHECKING:
    from explainers.agents.convolutional import PixelAgent

FORMAT_VERSION = 1
SHIPPED = Path(study_content.__file__).parent / "agents"
DESCRIPTION, WEIGHTS = "agent.json", "weights.safetensors"


class _Description(BaseModel):
    name: str
    task: str | None
    env_config: dict[str, Any]
    observations: Space
    actions: Space
    activation: str
    head: Head
    output_limit: float | None = None


def save_agent(agent: NetworkAgent, folder: Path, record: dict[str, Any]) -> None:
    """`record` says how the agent was made and how well it does."""
    tensors = {
        f"layers.{i}.{part}": np.ascontiguousarray(values, dtype=np.float32)
        for i, layer in enumerate(agent.layers)
        for part, values in zip(("weight", "bias"), layer, strict=True)
    }
    with replacing(folder / WEIGHTS) as partial:
        partial.write_bytes(save(tensors))
    about = _Description.model_validate(agent, from_attributes=True).model_dump(
        exclude_defaults=True
    )
    write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **about, **record})


def load_agent(name_or_path: str | Path) -> "NetworkAgent | PixelAgent":
    """A shipped agent by name, a folder that `train` wrote, or a Stable-Baselines3 zip."""
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{DESCRIPTION}"))
    path = SHIPPED / name_or_path if name_or_path in shipped else Path(name_or_path).expanduser()
    folder = path.parent if path.name in (DESCRIPTION, WEIGHTS) else path
    if (folder / DESCRIPTION).is_file():
        return _read_folder(folder)
    for file in (path, Path(f"{path}.zip")):  # SB3 adds the ending when it saves.
        if file.is_file():
            return read_sb3_zip(file)
    raise ExplainerError(
        f"{name_or_path} is not a shipped agent ({', '.join(shipped)}), a folder written by "
        "`train`, or a Stable-Baselines3 zip."
    )


def check_fits(agent: NetworkAgent, task: Task) -> None:
    env = task.make_env()
    for what, own, given in (
        ("observations", agent.observations, space_of(env.observation_space)),
        ("actions", agent.actions, space_of(env.action_space, with_bounds=True)),
    ):
        if not own.matches(given):
            raise ExplainerError(
                f"The {what} of the agent {agent.name} are {own}, but those of {task.name} are "
                f"{given}. Give the task and the --env-config that the agent was trained with."
            )


def _read_folder(folder: Path) -> "NetworkAgent | PixelAgent":
    fields = read_fields(folder / DESCRIPTION, FORMAT_VERSION)
    if "architecture" in fields:
        from explainers.agents.pixel_storage import read_pixel_agent  # It needs torch.

        return read_pixel_agent(folder, fields)
    about = described(_Description, fields, folder / DESCRIPTION)
    return NetworkAgent(layers=_read_layers(folder / WEIGHTS), **dict(about))


def _read_layers(path: Path) -> list[Layer]:
    try:
        tensors = load_file(path)
        count = max(len(tensors) // 2, 1)
        return [(tensors[f"layers.{i}.weight"], tensors[f"layers.{i}.bias"]) for i in range(count)]
    except (OSError, SafetensorError, KeyError) as error:
        raise ExplainerError(f"{path} is missing or damaged: {error}") from error
