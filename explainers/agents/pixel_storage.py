"""A pixel agent on disk: `agent.json` and `weights.safetensors`, or a Stable-Baselines3 zip."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from explainers.agents.convolutional import Architecture, PixelAgent
from explainers.agents.sb3 import layer_names
from explainers.agents.storage import DESCRIPTION, FORMAT_VERSION, WEIGHTS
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
    training: dict[str, Any] = {}
    test: _Test | None = None


def save_pixel_agent(agent: PixelAgent, folder: Path) -> None:
    save_weights(agent.state_dict(), folder / WEIGHTS)
    own = {"name": agent.name, "architecture": agent.architecture.model_dump(mode="json")}
    write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **own, **agent.about})


def read_pixel_agent(folder: Path, fields: dict[str, Any]) -> PixelAgent:
    """`fields` is the content of `agent.json`."""
    own = described(_Description, fields, folder / DESCRIPTION)
    about = {
        key: fields[key] for key in ("task", "env_config", "training", "test") if fields.get(key)
    }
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
    name: str, weights: Mapping[str, Tensor], shape: tuple[int, ...], options: Mapping[str, Any]
) -> PixelAgent:
    """`weights` is the `state_dict` of a CnnPolicy, and `options` its `policy_kwargs`."""
    is_dqn = "q_net.q_net.0.weight" in weights
    extractor = "q_net.features_extractor" if is_dqn else "pi_features_extractor"
    if f"{extractor}.cnn.0.weight" not in weights:  # Before 1.7, actor and critic always shared it.
        extractor = "features_extractor"
    trunk = layer_names(weights, f"{extractor}.cnn") + layer_names(weights, f"{extractor}.linear")
    modules = ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net")
    head = [
        n
        for module in (["q_net.q_net"] if is_dqn else modules)
        for n in layer_names(weights, module)
    ]
    is_nature = "NatureCNN" in str(options.get("features_extractor_class", "NatureCNN"))
    if not (is_nature and len(trunk) == 4 and head) or any("lstm" in key for key in weights):
        raise ExplainerError(f"{name} is not a plain CnnPolicy (NatureCNN) of DQN, PPO or A2C.")
    if len(shape) != 3 or shape[0] != STACK:
        raise ExplainerError(f"{name} sees an array of shape {shape}, not four gray frames.")
    if str(options.get("normalize_images")) == "False":
        raise ExplainerError(f"{name} was trained with normalize_images=False on its own scale.")
    activation = re.findall(r"\w+", str(options.get("activation_fn", "ReLU" if is_dqn else "Tanh")))
    widths = [len(weights[f"{layer}.bias"]) for layer in (trunk[-1], *head)]
    try:
        architecture = Architecture.model_validate(
            NETWORKS["nature"]
            | {"size": shape[1:], "features": widths[0], "hidden": widths[1:-1]}
            | {"outputs": widths[-1], "activation": activation[-1]}
        )
    except ValidationError as error:
        raise ExplainerError(f"{name} uses the unknown activation {activation[-1]}.") from error
    ours = [*(f"trunk.convolutions.{i}" for i in range(3)), "trunk.dense"]
    ours += [f"head.{2 * i}" for i in range(len(head))]
    renamed = {
        f"{new}.{part}": weights[f"{old}.{part}"].cpu()
        for new, old in zip(ours, trunk + head, strict=True)
        for part in ("weight", "bias")
    }
    return PixelAgent(name, architecture, renamed)
