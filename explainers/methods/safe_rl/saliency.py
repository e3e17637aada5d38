"""Eigen-CAM (Muhammad and Yeasin, 2020): where the agent's last convolution varies most."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from explainers.agents.convolutional import PixelAgent

SQUARINGS = 12  # The 4,096th power: an eigenvalue 0.3% below the first is left at 5 in a million.


@torch.no_grad()
def saliency_cells(agent: PixelAgent, frames: Tensor) -> Tensor:
    """(states, 4, height, width) in [0, 1] to (states, 1, rows, columns) in [0, 1]."""
    return eigen_cam(agent.trunk.last_map(frames))


@torch.no_grad()
def eigen_cam(last_map: Tensor) -> Tensor:
    """(states, channels, rows, columns) to (states, 1, rows, columns) in [0, 1]."""
    positions = last_map.flatten(2).transpose(1, 2).float()
    centred = positions - positions.mean(dim=1, keepdim=True)
    with torch.autocast("cpu" if last_map.is_meta else last_map.device.type, enabled=False):
        projected = centred @ _first_eigenvector(centred.mT @ centred)
    # An eigenvector's sign is arbitrary. Left alone, it would turn maps inside out at random.
    agreement = (projected * centred.sum(dim=2, keepdim=True)).sum(dim=1, keepdim=True)
    cam = torch.where(agreement < 0, -projected, projected).relu()
    cam = cam / cam.amax(dim=1, keepdim=True).clamp(min=1e-12)
    return cam.reshape(len(cam), 1, *last_map.shape[2:])


def _first_eigenvector(covariance: Tensor) -> Tensor:
    """(states, n, n) to (states, n, 1), at any length: a column of a high power of the matrix.

    torch's own eigensolvers make a GPU wait for the host, and not every GPU has them.
    """
    power = covariance
    for _ in range(SQUARINGS):
        power = power / power.diagonal(dim1=1, dim2=2).sum(dim=1).clamp(min=1e-30)[:, None, None]
        power = power @ power
    longest = power.diagonal(dim1=1, dim2=2).argmax(dim=1)
    return power.gather(2, longest[:, None, None].expand(-1, power.shape[1], 1))


def at_size(cells: Tensor, size: tuple[int, ...]) -> Tensor:
    return interpolate(cells, size=tuple(size), mode="bilinear")
