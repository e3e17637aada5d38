"""One table of every task, agent and method that a folder of results has, beside the paper's."""

from pathlib import Path
from statistics import mean
from typing import Any

from explainers.agents.training.pixel_recipes import score_in_words
from explainers.benchmark.safe_rl_grid import ALGORITHMS, Pair
from explainers.benchmark.safe_rl_paper import TASKS, VALIDITY
from explainers.core.files import read_config
from explainers.methods.safe_rl.tables import LABELS, markdown

METHODS = ("olson", "huber", "safe-rl-paper", "safe-rl")
HEADING = ["Task", "Agent", "Return", "Paper: Olson / Huber / SAFE-RL"]
LEGEND = """\
A cell has the validity in percent with faint changes undone, then the realism. Over several seeds
these are means, with the range of the validity. A dash was not measured. The paper's validities
count the action already taken and faint changes too; NC did not converge."""


def overview(out: Path) -> str:
    pairs = [
        Pair(task, score.parent.name, out)
        for task in TASKS
        for score in sorted((out / task).glob("*/score.json"))
    ]
    rows = sorted(map(_row, pairs), key=_order)
    heading = [*HEADING, *(LABELS[method] for method in METHODS), "In one pass"]
    return f"## Beside the paper\n\n{markdown(heading, rows)}\n\n{LEGEND}\n" if rows else ""


def _order(row: list[str]) -> tuple[int, bool, str]:
    return TASKS.index(row[0]), "(DQN)" not in row[1], row[1]


def _row(pair: Pair) -> list[str]:
    score = read_config(pair.folder / "score.json")
    algorithm = (score["training"] or {}).get("algorithm")
    name, paper = pair.agent_name, "-"
    if algorithm in ALGORITHMS:
        name += f" ({algorithm.upper()})"
        theirs = (VALIDITY[pair.task, algorithm, own] for own in ("olson", "huber", "safe-rl"))
        paper = " / ".join("NC" if own is None else f"{own:.0f}" for own in theirs)
    seeds = {method: _measured(pair, method) for method in METHODS}
    cells = [
        f"{_percent(own, 'validity_visible')}; {mean(one['realism'] for one in own):.2f}"
        if own
        else "-"
        for own in seeds.values()
    ]
    one_pass = _percent(seeds["safe-rl"], "validity_one_pass") if seeds["safe-rl"] else "-"
    return [pair.task, name, score_in_words(score["test"]), paper, *cells, one_pass]


def _measured(pair: Pair, method: str) -> list[dict[str, Any]]:
    """The method's result for each seed."""
    return [own for own in map(read_config, pair.results_by_seed(method)) if "validity" in own]


def _percent(seeds: list[dict[str, Any]], metric: str) -> str:
    values = [100 * own[metric] for own in seeds]
    spread = f" ({min(values):.1f} to {max(values):.1f})" if len(values) > 1 else ""
    return f"{mean(values):.1f}{spread}"
