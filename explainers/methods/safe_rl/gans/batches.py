"""Training batches, drawn on the device that trains."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from explainers.methods.safe_rl.dataset import Dataset
from explainers.methods.safe_rl.episodes import stack_rows


class Batch(NamedTuple):
    frames: Tensor
    """(states, 4, height, width) in [0, 1]."""
    saliency: Tensor
    """(states, 1, rows, columns), as coarse as the agent's last convolution."""
    action: Tensor
    wanted: Tensor


class Batches(nn.Module):
    """The training split as tensors, from which torch's own random generator draws.

    Moved to a GPU, it holds each frame once, at a byte a pixel. On the CPU the frames stay mapped
    from their file. With `balanced`, each usual action is drawn equally often.
    """

    frames: Tensor
    stacks: Tensor
    saliency: Tensor
    actions: Tensor
    usual: Tensor
    starts: Tensor
    counts: Tensor

    def __init__(self, dataset: Dataset, usual: list[int], balanced: bool = False) -> None:
        super().__init__()
        groups = [rows := dataset.rows("training")]
        if balanced:
            by_action = (rows[dataset.actions[rows] == action] for action in usual)
            groups = [group for group in by_action if len(group)] or groups
        rows, counts = np.concatenate(groups), np.array([len(group) for group in groups])
        frames, newest, saliency = dataset.arrays()
        arrays = {
            "frames": frames,
            "stacks": stack_rows(newest[rows]),
            "saliency": saliency[rows],
            "actions": dataset.actions[rows],
            "usual": np.array(usual),
            "starts": counts.cumsum() - counts,
            "counts": counts,
        }
        for name, values in arrays.items():
            self.register_buffer(name, torch.from_numpy(values), persistent=False)

    def draw(self, count: int) -> Batch:
        """Each state's wanted action is drawn evenly among the other usual ones."""
        device = self.frames.device
        group = torch.randint(len(self.counts), (count,), device=device)
        place = torch.randint(2**31, (count,), device=device) % self.counts[group]
        rows = self.starts[group] + place
        frames = self.frames.index_select(0, self.stacks[rows].flatten()).unflatten(0, (count, -1))
        action = self.actions[rows]
        tickets = torch.rand(count, len(self.usual), device=device)
        wanted = self.usual[tickets.masked_fill(action[:, None] == self.usual, -1).argmax(dim=1)]
        return Batch(frames.float().div_(255), self.saliency[rows], action, wanted)
