"""The network that imitates a teacher: a pixel agent's layers, and an estimate of the return."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from explainers.agents.convolutional import Architecture, Trunk, make_head

Weights = dict[str, Tensor]


class Student(nn.Module):
    """Its value head lets reinforcement learning start from sound estimates, not from noise."""

    value_scale: Tensor

    def __init__(self, architecture: Architecture, q_per_logit: float | None) -> None:
        """With `q_per_logit`, the agent that it becomes gives Q-values instead of logits."""
        super().__init__()
        self.trunk, self.head = Trunk(architecture), make_head(architecture)
        self.value = nn.Linear((architecture.features, *architecture.hidden)[-1], 1)
        self.q_per_logit = q_per_logit
        self.register_buffer("value_scale", torch.ones(()))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                is_last = layer in (self.head[-1], self.value)
                nn.init.orthogonal_(layer.weight, 0.01 if is_last else math.sqrt(2))
                nn.init.zeros_(layer.get_parameter("bias"))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """(states, 4, height, width) of gray levels to logits and returns, (states, actions)."""
        hidden = self.head[:-1](self.trunk.from_gray_levels(frames))
        logits = self.head[-1](hidden)
        leads = (logits - logits.mean(dim=1, keepdim=True)).detach()
        return logits, self.value(hidden) * self.value_scale + (self.q_per_logit or 0.0) * leads

    @torch.no_grad()
    def agent_weights(self) -> Weights:
        """Those of a `PixelAgent`. Q-values are the returns of `forward`, as one layer."""
        weights: Any = self.trunk.state_dict(prefix="trunk.") | self.head.state_dict(prefix="head.")
        if self.q_per_logit:
            for part, value in self.value_weights().items():
                key = f"head.{len(self.head) - 1}.{part}"
                weights[key] = value + self.q_per_logit * (weights[key] - weights[key].mean(dim=0))
        return weights

    def value_weights(self) -> Weights:
        return {part: own * self.value_scale for part, own in self.value.state_dict().items()}
