"""SAFE-RL's Tables I and II, from whichever cells have been measured."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from explainers.agents.training.pixel_recipes import score_in_words
from explainers.benchmark.safe_rl_grid import ABLATIONS, Grid, Pair
from explainers.core.files import read_config
from explainers.methods.safe_rl.tables import COLUMNS, LABELS, NOT_MEASURED, cells, markdown

LEGEND = """\
Each cell is one seed. Prx is the mean change in gray levels, Spr the share of pixels changed and
Vld the validity: as it is, after a one-pixel shift, under noise, and with faint changes undone.
Training is in steps, then minutes by the clock / of processor time. A weak agent is not clearly
better than both playing at random and its best constant action.

SAFE-RL asks the agent after each of its passes, so its validity after one pass is in brackets.
It cannot change the ego car. Scene edits are chosen partly for surviving the shift."""


def read_results(grid: Grid) -> dict[str, Any]:
    results: dict[str, Any] = {task: {} for task in grid.tasks}
    for pair in grid.pairs():
        own = {cell: _read(pair.result(cell)) for cell in grid.cells}
        about = {"conditions": _read(pair.folder / "run.json"), **_read(pair.folder / "score.json")}
        results[pair.task][pair.agent_name] = about | {"methods": own}
    return results


def tables(grid: Grid, results: dict[str, Any]) -> str:
    parts = []
    for task in grid.tasks:
        pairs = [pair for pair in grid.pairs() if pair.task == task]
        cells_of_task = [cell for own in results[task].values() for cell in own["methods"].values()]
        is_road = any("ego_intact" in cell for cell in cells_of_task)
        columns = [name for name in COLUMNS if is_road or name != "ego_intact"]
        heading = [*(COLUMNS[name][0] for name in columns), "States", "Training", "Agent's return"]
        rows = (row for pair in pairs for row in _table_i(grid, pair, results[task], columns))
        parts += [f"## {task}", markdown(["Agent", "Method", *heading], rows)]
        for pair in pairs if grid.ablation else ():
            own = results[task][pair.agent_name]
            ablated = (
                [*map(str, weights), *_row(own, f"{grid.ablation}{suffix}", columns)]
                for suffix, weights in ABLATIONS.items()
            )
            title = f"### Ablation of {LABELS[str(grid.ablation)]}, on {pair.agent_name}"
            parts += [title, markdown(["Fuse", "Prediction", *heading], ablated)]
    every = (
        cell
        for task in results.values()
        for own in task.values()
        for cell in own["methods"].values()
    )
    backbones = sorted({cell["backbone"] for cell in every if "backbone" in cell})
    parts += [LEGEND, *(f"FID and unweighted LPIPS are on {name}." for name in backbones)]
    return "\n\n".join(parts) + "\n"


def _table_i(
    grid: Grid, pair: Pair, results: dict[str, Any], columns: list[str]
) -> Iterator[list[str]]:
    own = results[pair.agent_name]
    agent = (
        f"{pair.agent_name} ({_budget(own['training'])})"
        if own.get("training")
        else pair.agent_name
    )
    for method in grid.rows:
        yield [agent, LABELS[method], *_row(own, method, columns)]
        agent = pair.agent_name


def _row(agent: dict[str, Any], method: str, columns: list[str]) -> list[str]:
    cell = agent["methods"][method]
    score = score_in_words(agent["test"]) if "test" in agent else NOT_MEASURED
    if "validity" not in cell:
        return [*cells({}, columns), "0", cell.get("reason", "not run"), score]
    budget = _budget(cell["training"]) if cell["training"] else "none"
    return [*cells(cell, columns), str(cell["states"]), budget, score]


def _budget(used: dict[str, Any]) -> str:
    return f"{used['steps_done']:,}; {used['minutes']:.0f} / {used['processor_minutes']:.0f} min"


def _read(path: Path) -> dict[str, Any]:
    return read_config(path) if path.exists() else {}
