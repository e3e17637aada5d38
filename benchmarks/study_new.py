"""The time from an agent to a report on simulated participants, for four tasks.

    python benchmarks/study_new.py [--lander PATH] [--task lander pole grid lake] [--keep DIR]

Each study is ACTER against the control, with the 10 training and 10 test scenarios of the default.
Every step is the command itself, in a process of its own, and nothing is edited in between. Times
are by the clock. The lander is an RL Zoo run folder; the other agents are in examples/own-task.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "own-task"
TASKS = {
    "lander": ("LunarLander-v3", None),
    "pole": ("CartPole-v1", "agents:pole"),
    "grid": ("MiniGrid-LavaCrossingS9N1-v0", "agents:walker"),
    "lake": ("FrozenLake-v1", "agents:skater"),
}
STEPS = ("study new", "publish", "simulate", "export", "report")
PARTICIPANTS = 60


def commands(slug: str, task: str, agent: str, folder: Path, more: list[str]) -> list[list[str]]:
    """One for each of `STEPS`."""
    export, report = (str(folder / f"{slug}-{name}") for name in ("export", "report"))
    return [
        ["study", "new", slug, "--task", task, "--agent", agent, "--method", "acter", *more],
        ["study", "publish", slug],
        ["simulate", slug, "--participants", str(PARTICIPANTS)],
        ["export", slug, "--include-simulated", "--out", export],
        ["analyze", export, "--out", report],
    ]


def timed(arguments: list[str], data: Path) -> float:
    """The seconds that a command takes. Its warnings are passed on, and a failure ends the run."""
    env = os.environ | {"STUDYPLATFORM_DATA": str(data), "DATABASE_URL": ""}
    command, began = [sys.executable, "-m", "studyplatform", *arguments], time.perf_counter()
    result = subprocess.run(command, cwd=EXAMPLE, env=env, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"studyplatform {' '.join(arguments)} failed:\n{result.stderr[-3000:]}")
    for line in result.stderr.splitlines():
        if line.startswith("Warning:"):
            print(f"{' '.join(arguments)}: {line}", file=sys.stderr)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lander", type=Path, help="without it, the lander is left out")
    parser.add_argument("--task", nargs="+", choices=TASKS)
    parser.add_argument("--workers", help="default: one for each core")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the data and the reports")
    options = parser.parse_args()
    slugs = options.task or [slug for slug, (_, agent) in TASKS.items() if agent or options.lander]
    if "lander" in slugs and not options.lander:
        parser.error("the lander needs --lander")
    more = ["--workers", options.workers] if options.workers else []

    print(f"{os.cpu_count()} cores, {PARTICIPANTS} simulated participants\n")
    print("| Task |", " | ".join(STEPS), "| in all |")
    print("|---" * (len(STEPS) + 2) + "|")
    with TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for slug in slugs:
            task, agent = TASKS[slug]
            steps = commands(slug, task, agent or str(options.lander.resolve()), folder, more)
            seconds = [timed(step, folder / "data") for step in steps]
            cells = (f"{one:.0f} s" for one in (*seconds, sum(seconds)))
            print(f"| {task} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
