"""A pixel agent on disk: `agent.json` and `weights.safetensors`, or a Stable-Baselines3 zip."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, from_numpy

from explainers.agents.convolutional import Architecture, PixelAgent
from explainers.agents.file_names import DESCRIPTION, WEIGHTS
from explainers.agents.sb3 import activation_of, check_extractor, dense_layers, kind_of, layers_in
from explainers.agents.spaces import AS_CODE, Space
from explainers.agents.training.pixel_recipes import NETWORKS
from explainers.core.descriptions import described
from explainers.core.errors import ExplainerError
from explainers.core.files import replacing, write_json
from explainers.tasks.pixels.task import STACK


class _Test(BaseModel):
    action_shares: dict[str, float]


class _Description(BaseModel):
    name: str
    architecture: Architecture
    task: str
    env_config: dict[str, Any]
    head: str | None = None
    training: dict[str, Any] = {}
    test: _Test | None = None


def save_pixel_agent(agent: PixelAgent, folder: Path) -> None:
    save_weights(agent.state_dict(), folder / WEIGHTS)
    own = {"name": agent.name, "architecture": agent.architecture.model_dump(mode="json")}
    write_json(folder / DESCRIPTION, {"format_version": 1, **own, **agent.about})


def read_pixel_agent(folder: Path, fields: dict[str, Any]) -> PixelAgent:
    """`fields` is the content of `agent.json`."""
    own = described(_Description, fields, folder / DESCRIPTION)
    kept = ("task", "env_config", "head", "training", "test")
    about = {key: fields[key] for key in kept if fields.get(key)}
    return PixelAgent(own.name, own.architecture, load_weights(folder / WEIGHTS), about)


def save_weights(weights: Mapping[str, Tensor], path: Path) -> None:
    with replacing(path) as partial:
        partial.write_bytes(save({key: value.cpu().contiguous() for key, value in weights.items()}))


def load_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise ExplainerError(f"{path} is missing or damaged: {error}") from error


def from_cnn_policy(
    name: str,
    weights: Mapping[str, Tensor],
    observations: Space,
    actions: Space,
    options: Mapping[str, Any],
) -> PixelAgent:
    """`weights` is the `state_dict` of a CnnPolicy, and `options` its `policy_kwargs`."""
    kind, shape = kind_of(name, weights), observations.shape
    check_extractor(name, options, "NatureCNN")
    if len(shape) != 3 or shape[0] != STACK or actions.kind != "discrete":
        raise ExplainerError(
            f"{name} sees {observations} and its actions are {actions}. A CnnPolicy is read only "
            f"with four gray frames and discrete actions. {AS_CODE}"
        )
    if not options.get("normalize_images", True):
        raise ExplainerError(f"{name} was trained with normalize_images=False. {AS_CODE}")
    owners = ("q_net.", "quantile_net.", "pi_", "")  # Before 1.7, actor and critic always shared.
    owner = next(own for own in owners if f"{own}features_extractor.cnn.0.weight" in weights)
    parts = (layers_in(weights, f"{owner}features_extractor.{part}") for part in ("cnn", "linear"))
    trunk = [(layer["weight"], layer["bias"]) for part in parts for layer in part]
    head = dense_layers(kind, weights, actions.width, options)
    widths, activation = [len(bias) for _, bias in (trunk[-1], *head)], activation_of(kind, options)
    try:
        architecture = Architecture.model_validate(
            NETWORKS["nature"]
            | {"size": shape[1:], "features": widths[0], "hidden": widths[1:-1]}
            | {"outputs": widths[-1], "activation": activation}
        )
    except ValidationError as error:
        raise ExplainerError(f"{name} uses the activation {activation}. {AS_CODE}") from error
    ours = [*(f"trunk.convolutions.{i}" for i in range(3)), "trunk.dense"]
    ours += [f"head.{2 * i}" for i in range(len(head))]
    renamed = {
        f"{new}.{part}": from_numpy(values)
        for new, layer in zip(ours, trunk + head, strict=True)
        for part, values in zip(("weight", "bias"), layer, strict=True)
    }
    return PixelAgent(name, architecture, renamed, {"head": kind.head})
