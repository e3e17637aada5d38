"""SAFE-RL's training step beside a plain implementation of the same step.

    python benchmarks/safe_rl_step.py [--steps 20]

The plain one makes every edit as the paper does, mask x content + (1 - mask) x input on tensors the
size of the picture; takes one SVD for each Eigen-CAM; and leaves the allocator alone. Each runs in
a process of its own, on one thread. The exit status is 1 if their first losses differ.
"""

import argparse
import math
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor

from explainers.agents.pairing import prepare_pixels
from explainers.methods.safe_rl.dataset import collect
from explainers.methods.safe_rl.objects.edits import Options, list_options
from explainers.methods.safe_rl.objects.finding import GROUND, Found, Views
from explainers.methods.safe_rl.objects.learner import ObjectLearner
from explainers.methods.safe_rl.objects.library import Library
from explainers.methods.safe_rl.settings import GeneratorSettings
from explainers.methods.safe_rl.wanted import usual_actions

AGENT, STATES = "highway-pixels-dqn", 2_000
OBJECTS = "explainers.methods.safe_rl.objects"


def composed(library: Library, views: Views, found: Found, state: int, edits: Any) -> Tensor:
    """(edits, 4, height, width): one state after each of those edits."""
    frames, corners = torch.from_numpy(views.frames[state]).float(), views.corners[state]
    labels, in_view = torch.from_numpy(found.labels[state]), found.boxes.shape[1] - 1
    rows, columns = (
        np.indices(frames.shape[1:])[:, None] + (corners - library.origin).T[..., None, None]
    )
    height, width = library.ground.shape
    ground = torch.from_numpy(library.ground[rows.clip(0, height - 1), columns.clip(0, width - 1)])
    mask, content = torch.zeros(2, len(edits), *frames.shape)
    for i, edit in enumerate(edits):
        if edit < in_view:
            mask[i], content[i] = labels == edit, ground
            continue
        pixels = library.pixels[slice(*library.starts[edit - in_view : edit - in_view + 2])].astype(
            int
        )
        pixels[:, 1:3] -= corners[pixels[:, 0]]
        *place, level = pixels[
            ((pixels[:, :3] >= 0) & (pixels[:, :3] < frames.shape)).all(axis=1)
        ].T
        mask[i][tuple(place)], content[i][tuple(place)] = 1.0, torch.from_numpy(level).float()
        mask[i] *= labels == GROUND
    return mask * content + (1 - mask) * frames


def plain_options(library: Library, views: Views, found: Found, saliency: Any) -> Options:
    with patch(f"{OBJECTS}.edits._sum_pastes"):
        options = list_options(library, views, found, saliency)
    sums = np.zeros_like(options.sums)
    for state, allowed in enumerate(options.allowed):
        results = composed(library, views, found, state, np.flatnonzero(allowed))
        change = (results - torch.from_numpy(views.frames[state])).abs() / 255
        parts = change, change * (1 - torch.from_numpy(saliency[state]))
        sums[state, allowed] = torch.stack([part.sum(dim=(1, 2, 3)) for part in parts], dim=1)
    return replace(options, sums=sums)


def plain_edited(library: Library, views: Views, found: Found, choices: Any) -> Any:
    results = [composed(library, views, found, *own) for own in enumerate(choices)]
    return torch.stack(results).byte().numpy()


def plain_eigen_cam(last_map: Tensor) -> Tensor:
    maps = []
    for positions in last_map.flatten(2).mT:
        centred = positions - positions.mean(dim=0)
        projected = centred @ torch.linalg.svd(centred)[2][0]
        cam = (projected * (projected @ centred.sum(dim=1)).sign()).relu()
        maps.append(cam / cam.max())
    return torch.stack(maps).view(len(maps), 1, *last_map.shape[2:])


PLAIN = {
    "explainers.agents.devices._keep_freed_memory": lambda: None,
    f"{OBJECTS}.generator.list_options": plain_options,
    f"{OBJECTS}.generator.eigen_cam": plain_eigen_cam,
    f"{OBJECTS}.learner.edited": plain_edited,
    f"{OBJECTS}.learner.eigen_cam": plain_eigen_cam,
}


def measure(is_plain: bool, steps: int, folder: Path) -> tuple[float, dict[str, float]]:
    """Processor seconds for a step, and the first step's losses."""
    torch.set_num_threads(1)
    with ExitStack() as stack:
        for name, plain in PLAIN.items() if is_plain else ():
            stack.enter_context(patch(name, plain))
        task, agent = prepare_pixels(None, AGENT, device="cpu")
        dataset, usual = collect(task, agent, STATES, folder), usual_actions(task, agent)
        learner = ObjectLearner(task, agent, dataset, usual, GeneratorSettings())
        first, began = learner.step(np.random.default_rng(0), 0), time.process_time()
        for step in range(1, steps + 1):
            learner.step(np.random.default_rng(step), 0)
        return (time.process_time() - began) / steps, first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20)
    steps = parser.parse_args().steps
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        runs = [pool.submit(measure, is_plain, steps, Path(folder)) for is_plain in (False, True)]
        (tuned_s, tuned), (plain_s, plain) = (run.result() for run in runs)
    agree = all(math.isclose(tuned[name], plain[name], rel_tol=1e-3) for name in tuned)
    print(
        f"plain: {plain_s * 1e3:,.0f} ms a step\n"
        f"tuned: {tuned_s * 1e3:,.0f} ms a step\n"
        f"ratio: {plain_s / tuned_s:.1f}\n"
        f"the first step's losses {'agree' if agree else f'differ: {tuned} and {plain}'}"
    )
    sys.exit(not agree)


if __name__ == "__main__":
    main()
