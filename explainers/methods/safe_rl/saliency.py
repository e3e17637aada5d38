"""Eigen-CAM (Muhammad and Yeasin, 2020): where the agent's last convolution varies most."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from explainers.agents.convolutional import PixelAgent


@torch.no_grad()
def saliency_cells(agent: PixelAgent, frames: Tensor) -> Tensor:
    """(states, 4, height, width) in [0, 1] to (states, 1, rows, columns) in [0, 1]."""
    return eigen_cam(agent.trunk.last_map(frames))


@torch.no_grad()
def eigen_cam(last_map: Tensor) -> Tensor:
    """On the CPU, because not every GPU has eigenvectors and the matrices are small."""
    positions = last_map.flatten(2).transpose(1, 2).float().cpu()
    centred = positions - positions.mean(dim=1, keepdim=True)
    _, vectors = torch.linalg.eigh(centred.transpose(1, 2) @ centred)
    projected = centred @ vectors[:, :, -1:]
    # An eigenvector's sign is arbitrary. Left alone, it would turn maps inside out at random.
    agreement = (projected * centred.sum(dim=2, keepdim=True)).sum(dim=1, keepdim=True)
    cam = torch.where(agreement < 0, -projected, projected).relu()
    cam = cam / cam.amax(dim=1, keepdim=True).clamp(min=1e-12)
    return cam.reshape(len(cam), 1, *last_map.shape[2:]).to(last_map.device)


def at_size(cells: Tensor, size: tuple[int, ...]) -> Tensor:
    return interpolate(cells, size=tuple(size), mode="bilinear")
