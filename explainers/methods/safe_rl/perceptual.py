"""FID and LPIPS on a named ResNet. With another backbone they are other metrics.

The ResNet is run here from its weights, because timm needs a torchvision built for the same torch.
LPIPS's learnt channel weights exist for no ResNet, so this is its unweighted variant.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import batch_norm, conv2d, max_pool2d, normalize

from explainers.agents.convolutional import as_tensor
from explainers.agents.pixel_storage import load_weights
from explainers.core.errors import ExplainerError
from explainers.tasks.pixels.task import Frames

WEIGHTS = "model.safetensors"
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BATCH = 16


class Backbone:
    def __init__(self, name: str, device: torch.device) -> None:
        """`name` is a model on Hugging Face, or a folder with its `model.safetensors`."""
        self.name, self._device = name, device
        self._weights = {k: v.float().to(device) for k, v in load_weights(_find(name)).items()}
        try:
            self._stages(np.zeros((1, 32, 32), dtype=np.uint8))
        except (KeyError, RuntimeError) as error:
            raise ExplainerError(f"{name} is not a plain ResNet in timm's format.") from error

    def distances(self, originals: Frames, counterfactuals: Frames) -> dict[str, float]:
        """Between the newest frames, at their own size."""
        pooled, lpips = [], []
        for start in range(0, len(originals), BATCH):
            pair = [
                self._stages(side[start : start + BATCH, -1])
                for side in (originals, counterfactuals)
            ]
            pooled.append(torch.stack([stages[-1].mean(dim=(2, 3)) for stages in pair]).cpu())
            gaps = [
                (normalize(a) - normalize(b)).square().sum(dim=1)
                for a, b in zip(*pair, strict=True)
            ]
            lpips.append(torch.stack([gap.mean(dim=(1, 2)) for gap in gaps]).sum(dim=0).cpu())
        return {"fid": frechet(*torch.cat(pooled, dim=1)), "lpips": torch.cat(lpips).mean().item()}

    @torch.no_grad()
    def _stages(self, pictures: Frames) -> list[Tensor]:
        gray = as_tensor(pictures, self._device)[:, None]
        mean, std = (gray.new_tensor(own)[:, None, None] for own in (IMAGENET_MEAN, IMAGENET_STD))
        stages = [self._layer((gray - mean) / std, "conv1", "bn1", 2).relu()]
        values = max_pool2d(stages[0], 3, 2, 1)
        for stage in range(1, 5):
            block = 0
            while block == 0 or f"layer{stage}.{block}.conv1.weight" in self._weights:
                values = self._block(values, f"layer{stage}.{block}", 1 + (stage > 1 and not block))
                block += 1
            stages.append(values)
        return stages

    def _block(self, values: Tensor, name: str, stride: int) -> Tensor:
        depth, change = 2 + (f"{name}.conv3.weight" in self._weights), values
        for i in range(1, depth + 1):
            own = stride if i == depth - 1 else 1
            change = self._layer(change.relu(), f"{name}.conv{i}", f"{name}.bn{i}", own)
        if f"{name}.downsample.0.weight" in self._weights:
            values = self._layer(values, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return (values + change).relu()

    def _layer(self, values: Tensor, convolution: str, norm: str, stride: int) -> Tensor:
        kernel = self._weights[f"{convolution}.weight"]
        parts = ("running_mean", "running_var", "weight", "bias")
        mean, variance, weight, bias = (self._weights[f"{norm}.{part}"] for part in parts)
        values = conv2d(values, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        return batch_norm(values, mean, variance, weight, bias)


def frechet(first: Tensor, second: Tensor) -> float:
    """Between Gaussians fitted to two sets of vectors. The singular values give the trace of the
    covariances' root exactly, even with fewer vectors than dimensions."""
    means = [side.double().mean(dim=0) for side in (first, second)]
    a, b = (
        torch.linalg.qr((side - mean) / max(len(side) - 1, 1) ** 0.5).R
        for side, mean in zip((first, second), means, strict=True)
    )
    spread = a.square().sum() + b.square().sum() - 2 * torch.linalg.svdvals(a @ b.T).sum()
    return max(float((means[0] - means[1]).square().sum() + spread), 0.0)


def _find(name: str) -> Path:
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser() / WEIGHTS
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, WEIGHTS))
    except Exception as error:  # The hub's client fails in many ways.
        raise ExplainerError(
            f"The backbone {name} is not a folder, and could not be fetched from Hugging Face "
            f"({type(error).__name__}). Give a folder that holds its {WEIGHTS}."
        ) from error
