"""What `explain acter` costs on the highway, by horizon and by number of episodes.

    python benchmarks/acter_scaling.py

Each row is the real command in a fresh process, with 20 worlds, all baselines, four options and
no clips. The first row is the peer for the others. Memory is that of the largest process; it is
read with `wait4`, which Windows lacks.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

RUNS = [(1000, 5), (1000, 7), (1000, 10), (10_000, 5)]  # Episodes and horizon.
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def run(episodes: int, horizon: int, out: Path) -> tuple[float, float]:
    """Seconds, and megabytes."""
    options = f"--episodes {episodes} --horizon {horizon} --baselines all --options 4 --no-render"
    command = [sys.executable, "-m", "studyplatform", "explain", "acter", "--agent", "highway-dqn"]
    began = time.perf_counter()
    child = subprocess.Popen([*command, *options.split(), "--out", out], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The command failed.")
    return time.perf_counter() - began, usage.ru_maxrss * MAXRSS_BYTES / 1e6


def main() -> None:
    print("| Episodes | Horizon | Failures | Exact | Solved | Seconds | Ratio | MB |")
    print("| --- " * 8 + "|")
    first_s = 0.0
    for episodes, horizon in RUNS:
        with TemporaryDirectory() as out:
            seconds, megabytes = run(episodes, horizon, Path(out))
            with (Path(out) / "explanations.jsonl").open(encoding="utf-8") as file:
                rows = [
                    (r["search"] == "exact", r["front_size"] > 0) for r in map(json.loads, file)
                ]
        first_s = first_s or seconds
        exact, solved = map(sum, zip(*rows, strict=True))
        print(
            f"| {episodes:,} | {horizon} | {len(rows):,} | {exact:,} | {solved:,} "
            f"| {seconds:.0f} | {seconds / first_s:.1f} | {megabytes:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
