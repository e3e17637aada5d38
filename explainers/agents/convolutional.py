"""An agent that sees four gray frames. It is a torch module, so gradients can pass through it."""

import copy
import hashlib
import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import conv2d

from explainers.agents.abilities import abilities_of
from explainers.agents.interface import Agent, Scores, softmax
from explainers.core.errors import ExplainerError
from explainers.tasks.pixels.task import STACK, Frames, PixelTask

Activation = Literal["ReLU", "Tanh", "LeakyReLU", "ELU", "Sigmoid", "SiLU"]
BATCH_PIXELS = 2**21
SHIFTS_PER_BATCH = 8


class Architecture(BaseModel):
    """Convolutions and one dense layer, each with a ReLU; then `hidden` layers; then the scores."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    size: tuple[PositiveInt, PositiveInt]
    convolutions: tuple[tuple[PositiveInt, PositiveInt, PositiveInt, NonNegativeInt], ...] = Field(
        min_length=1
    )
    """Channels, kernel, stride and padding."""
    features: PositiveInt
    hidden: tuple[PositiveInt, ...] = ()
    activation: Activation = "ReLU"
    outputs: PositiveInt
    input_centre: float = 0.0
    input_gain: float = 1.0
    input_ceiling: float = 1.0
    """The first convolution sees (min(gray level / 255, ceiling) - centre) * gain."""

    @property
    def map_shape(self) -> tuple[int, int, int]:
        """Channels, rows and columns of the last convolution."""
        rows, columns = self.size
        for _, kernel, stride, padding in self.convolutions:
            rows, columns = ((n + 2 * padding - kernel) // stride + 1 for n in (rows, columns))
        return self.convolutions[-1][0], rows, columns


class Trunk(nn.Module):
    """From frames in [0, 1] to a vector of features."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.centre, self.gain = architecture.input_centre, architecture.input_gain
        self.ceiling = architecture.input_ceiling
        inputs = [STACK, *(channels for channels, *_ in architecture.convolutions)]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, *layer)
            for width, layer in zip(inputs, architecture.convolutions, strict=False)
        )
        self.dense = nn.Linear(math.prod(architecture.map_shape), architecture.features)

    def last_map(self, frames: Tensor, white: float = 1.0) -> Tensor:
        """The last convolution, before its ReLU. `white` is the frames' highest value."""
        if self.ceiling < 1:
            frames = frames.clamp(max=self.ceiling * white)
        first: Any = self.convolutions[0]
        weight = first.weight * self.gain  # Scaling the weights is far less work than the frames.
        bias = first.bias - self.centre * weight.sum(dim=(1, 2, 3))
        values = conv2d(frames, weight / white, bias, first.stride, first.padding)
        values = values.contiguous(memory_format=torch.channels_last)
        for convolution in self.convolutions[1:]:
            values = convolution(values.relu())
        return values

    def before_relu(self, last_map: Tensor) -> Tensor:
        """The dense layer."""
        return self.dense(last_map.relu().flatten(1))

    def after_map(self, last_map: Tensor) -> Tensor:
        return self.before_relu(last_map).relu()

    def forward(self, frames: Tensor) -> Tensor:
        return self.after_map(self.last_map(frames))

    def from_gray_levels(self, frames: Tensor) -> Tensor:
        """`forward` for frames from 0 to 255, in the layout in which a processor learns fastest."""
        frames = frames.contiguous(memory_format=torch.channels_last).float()
        return self.after_map(self.last_map(frames, white=255))


class PixelAgent(nn.Module, Agent):
    """Always takes the action of highest score. Scores are Q-values or logits."""

    def __init__(
        self,
        name: str,
        architecture: Architecture,
        weights: Mapping[str, Tensor],
        about: Mapping[str, Any] | None = None,
    ) -> None:
        """`about` may give its `task`, `env_config`, `head`, `training` and `test`."""
        super().__init__()
        self.name, self.architecture, self.about = name, architecture, dict(about or {})
        self.abilities = abilities_of({"architecture": architecture, **self.about}) - {"pixels"}
        self.task, self.env_config = self.about.get("task"), self.about.get("env_config", {})
        self.action_of = tuple(range(architecture.outputs))
        try:
            with torch.device("meta"):  # So that a damaged description cannot ask for memory.
                self.trunk, self.head = Trunk(architecture), make_head(architecture)
            own = {key: value.detach().float().clone() for key, value in weights.items()}
            self.load_state_dict(own, assign=True)
        except RuntimeError as error:
            raise ExplainerError(f"The weights of the agent {name} do not fit it.") from error
        if not all(part.isfinite().all() for part in self.parameters()):
            raise ExplainerError(f"The agent {name} has weights that are not numbers.")
        self.requires_grad_(False).eval()

    @property
    def device(self) -> torch.device:
        return self.trunk.dense.weight.device

    def forward(self, frames: Tensor) -> Tensor:
        """(states, 4, height, width) in [0, 1] to (states, actions)."""
        return self.scores_from(self.trunk(frames))

    def scores_from(self, features: Tensor) -> Tensor:
        """An action that several buttons give scores as the best of them."""
        scores = self.head(features)
        if (count := max(self.action_of) + 1) == len(self.action_of):
            return scores
        columns = list(zip(self.action_of, scores.unbind(dim=1), strict=True))
        groups = ([column for own, column in columns if own == a] for a in range(count))
        return torch.stack([torch.stack(group).amax(dim=0) for group in groups], dim=1)

    @torch.no_grad()
    def scores(self, frames: Frames) -> NDArray[np.float32]:
        """(states, 4, height, width) of gray levels to (states, actions)."""
        return torch.cat([self(batch) for batch in self._batches(frames)]).cpu().numpy()

    def actions(self, frames: Frames) -> NDArray[np.int64]:
        return self.scores(frames).argmax(axis=1)

    def buttons(self, frames: Frames) -> NDArray[np.int64]:
        """What to give the environment's `step`."""
        return self._button_scores(frames).argmax(axis=1)

    def act(self, observations: Any) -> Any:
        return self.buttons(observations)

    def values(self, observations: Any) -> Scores:
        if "values" not in self.abilities:
            return super().values(observations)
        return self._button_scores(observations)

    def probabilities(self, observations: Any) -> Scores:
        if "probabilities" not in self.abilities:
            return super().probabilities(observations)
        return softmax(self._button_scores(observations))

    def digest(self) -> str:
        parts = (part.cpu().numpy().astype("<f4").tobytes() for part in self.parameters())
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def for_task(self, task: PixelTask) -> Self:
        """A copy that takes the task's frames and scores its distinct actions."""
        size, agent = self.architecture.size, copy.deepcopy(self)
        # highway-env gives columns before rows, and so an agent from elsewhere has learnt them.
        if task.road and "task" not in self.about and size[::-1] == task.size:
            agent = self._transposed()
        if (
            agent.architecture.size != task.size
            or len(task.action_of) != agent.head[-1].out_features
        ):
            raise ExplainerError(
                f"The agent {self.name} sees {size[0]} x {size[1]} pixels and has "
                f"{self.architecture.outputs} actions, but {task.name} has {task.size[0]} x "
                f"{task.size[1]} and {len(task.action_of)}. Give the task and the --env-config "
                "that the agent was trained with."
            )
        agent.action_of = task.action_of
        agent.about |= {"task": task.name, "env_config": task.env_config}
        agent.task, agent.env_config = task.name, task.env_config
        return agent

    @torch.no_grad()
    def _button_scores(self, frames: Any) -> NDArray[np.float32]:
        batches = self._batches(np.asarray(frames))
        return torch.cat([self.head(self.trunk(batch)) for batch in batches]).cpu().numpy()

    def _transposed(self) -> Self:
        weights = {
            key: value.transpose(2, 3).contiguous() if value.ndim == 4 else value
            for key, value in self.state_dict().items()
        }
        dense = weights["trunk.dense.weight"].unflatten(1, self.architecture.map_shape)
        weights["trunk.dense.weight"] = dense.transpose(2, 3).flatten(1)
        turned = self.architecture.model_copy(update={"size": self.architecture.size[::-1]})
        return type(self)(self.name, turned, weights, self.about)

    def _batches(self, frames: Frames) -> Any:
        step = max(BATCH_PIXELS // math.prod(frames.shape[1:]), 1)
        for start in range(0, max(len(frames), 1), step):
            yield as_tensor(frames[start : start + step], self.device)


def as_tensor(frames: Frames, device: torch.device | str = "cpu") -> Tensor:
    return torch.from_numpy(np.require(frames, np.uint8, ["C", "W"])).to(device).float().div_(255)


def shifted(frames: Tensor, down: int, right: int) -> Tensor:
    """Moved by a pixel or none each way. The edge that is uncovered stays as it was."""
    moved = frames.roll((down, right), dims=(-2, -1))
    if down:
        edge = 0 if down > 0 else -1
        moved[..., edge, :] = moved[..., edge + down, :]
    if right:
        edge = 0 if right > 0 else -1
        moved[..., edge] = moved[..., edge + right]
    return moved


def shifted_at_random(frames: Tensor) -> Tensor:
    """A batch for training, moved by up to a pixel (Kostrikov, Yarats and Fergus, 2021).

    So the agent's decisions do not hang on where exactly a pixel falls.
    """
    moves = torch.randint(-1, 2, (SHIFTS_PER_BATCH, 2)).tolist()
    parts = zip(frames.tensor_split(SHIFTS_PER_BATCH), moves, strict=True)
    return torch.cat([shifted(part, *move) for part, move in parts])


def make_head(architecture: Architecture) -> nn.Sequential:
    """The layers from the trunk's features to the scores."""
    widths = [architecture.features, *architecture.hidden]
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths, architecture.hidden, strict=False):
        layers += [nn.Linear(inputs, outputs), getattr(nn, architecture.activation)()]
    return nn.Sequential(*layers, nn.Linear(widths[-1], architecture.outputs))
