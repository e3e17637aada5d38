"""The training step of SAFE-RL's published design and its baselines, beside an earlier commit's.

    python benchmarks/safe_rl_step.py [--presets paper paper-small] [--paper-batch 2]

Each commit runs in a process of its own, on one thread of the CPU, with the shipped highway agent.
Read-backs are the calls that would make a GPU wait for the host, and uploads the arrays that would
be copied to it. The `paper` preset has the same networks in both; the small networks differ.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode

from explainers.agents.pairing import prepare_pixels
from explainers.core.budget import Budget
from explainers.methods.safe_rl import training
from explainers.methods.safe_rl.dataset import collect
from explainers.methods.safe_rl.generators import class_for
from explainers.methods.safe_rl.settings import GeneratorSettings
from explainers.methods.safe_rl.wanted import usual_actions

ROOT = Path(__file__).resolve().parents[1]
BEFORE = "6b73eae"  # It has the step of release 0.1.0, under today's module names.
AGENT, STATES = "highway-pixels-dqn", 500
METHODS, PRESETS = ("safe-rl", "huber", "olson"), ("paper", "paper-small")
READ_BACKS = {"item", "cpu", "numpy", "tolist", "__bool__", "__float__", "__int__"}
COUNTED = ("read-backs", "uploads", "passes")
TIMED_SECONDS = 1.0


class CountReadBacks(TorchFunctionMode):
    def __init__(self, counts: Counter[str]) -> None:
        super().__init__()
        self.counts = counts

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.counts["read-backs"] += func.__name__ in READ_BACKS
        return func(*args, **(kwargs or {}))


def measure(learner: Any) -> dict[str, float]:
    """The counts of a first step, and the mean processor time of those after it."""
    budget, counts = Budget(10**6, None), Counter[str]()
    network = getattr(learner.generator, "encoder", learner.generator)
    network.register_forward_pre_hook(lambda *_: counts.update(["passes"]))
    with patch("torch.from_numpy", wraps=torch.from_numpy) as upload, CountReadBacks(counts):
        training._step(learner, budget)
    figures, began = {**counts, "uploads": upload.call_count}, time.process_time()
    while (seconds := time.process_time() - began) < TIMED_SECONDS:
        training._step(learner, budget)
    return figures | {"ms": 1e3 * seconds / (budget.steps - 1)}


def measure_all(presets: list[str], paper_batch: int) -> dict[str, dict[str, float]]:
    torch.set_num_threads(1)
    task, agent = prepare_pixels(None, AGENT, device="cpu")
    rows, usual = {}, usual_actions(task, agent)
    with TemporaryDirectory() as folder:
        dataset = collect(task, agent, STATES, Path(folder))
        for preset, method in ((preset, method) for preset in presets for method in METHODS):
            batch = paper_batch if preset == "paper" else 8
            given: Any = {"method": method, "preset": preset, "batch_size": batch}
            settings = GeneratorSettings(**given)
            learner = class_for(settings, learner=True)(task, agent, dataset, usual, settings)
            rows[f"{method} | {preset} | {batch}"] = measure(learner)
    return rows


def measured_in(source: Path) -> dict[str, dict[str, float]]:
    command = [sys.executable, __file__, *sys.argv[1:], "--here"]
    env = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=list(PRESETS))
    parser.add_argument("--paper-batch", type=int, default=2, help="the papers' own is 8")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        print(json.dumps(measure_all(options.presets, options.paper_batch)))
        return
    with TemporaryDirectory() as folder:
        archive, source = Path(folder, "before.zip"), Path(folder, "before")
        subprocess.run(["git", "archive", BEFORE, "-o", archive], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, source)
        before, today = measured_in(source), measured_in(ROOT)
    print("| Method | Preset | Batch | Read-backs | Uploads | Generator passes | ms | Speed |")
    print("|---" * 8 + "|")
    for name, new in today.items():
        old = before[name]
        changes = " | ".join(f"{old[key]:,.0f} → {new[key]:,.0f}" for key in (*COUNTED, "ms"))
        print(f"| {name} | {changes} | {old['ms'] / new['ms']:.2f} |")
    print(f"\nToday's losses are read back once in {training.LOG_STEPS} steps, outside the step.")


if __name__ == "__main__":
    main()
