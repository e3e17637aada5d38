"""Muon (Jordan et al., 2024): momentum whose steps are made orthogonal, layer by layer.

What is rare in the frames, such as a ball, then moves the weights as much as what is common.
`torch.optim.Muon` takes no convolutions, and works in bfloat16, which most processors do slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
DECAY = 0.02
NEWTON_SCHULZ_STEPS = 4
QUINTIC = 3.4445, -4.775, 2.0315


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float) -> None:
        """Each of `weights` is a dense layer's or a convolution's."""
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if not (state := self.state[weight]):
                    state["momentum"] = torch.zeros_like(weight)
                ahead = weight.grad.lerp(
                    state["momentum"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM
                )
                weight.mul_(1 - DECAY * group["lr"])
                weight.sub_(_orthogonal(ahead.flatten(1)).view(weight.shape), alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with each of its singular values brought near to 1."""
    linear, cubic, quintic = QUINTIC
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, factor, matrix, beta=linear)
    return matrix
