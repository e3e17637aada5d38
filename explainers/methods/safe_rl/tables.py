"""Metrics as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

NOT_MEASURED = "not measured"
LABELS = {
    "safe-rl": "SAFE-RL",
    "safe-rl-paper": "SAFE-RL, the paper's design",
    "huber": "Huber et al.",
    "olson": "Olson et al.",
    "scene": "Scene edits",
    "nothing": "*Control: do nothing*",
    "attack": "*Control: gradient attack*",
    "nearest": "*Control: nearest real state*",
}
# The heading, factor and decimals of each metric. The first five are those of the paper's Table I.
COLUMNS = {
    "fid": ("FID", 1, 2),
    "lpips": ("LPIPS", 1, 3),
    "proximity": ("Prx", 1, 2),
    "sparsity": ("Spr %", 100, 1),
    "validity": ("Vld %", 100, 1),
    "validity_shifted": ("Shifted %", 100, 1),
    "validity_noisy": ("Noisy %", 100, 1),
    "validity_visible": ("Visible %", 100, 1),
    "realism": ("Realism", 1, 2),
    "ego_intact": ("Ego %", 100, 1),
}


def cells(metrics: Mapping[str, Any], columns: Iterable[str]) -> list[str]:
    return [_cell(metrics, name) if name in metrics else NOT_MEASURED for name in columns]


def _cell(metrics: Mapping[str, Any], name: str) -> str:
    _, factor, decimals = COLUMNS[name]
    text = f"{metrics[name] * factor:.{decimals}f}"
    if name == "validity" and "validity_one_pass" in metrics:
        return f"{text} ({100 * metrics['validity_one_pass']:.1f})"
    return text


def markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '/') for c in line)} |" for line in lines)


def metrics_table(by_method: Mapping[str, Mapping[str, Any]]) -> str:
    columns = [name for name in COLUMNS if any(name in own for own in by_method.values())]
    rows = ([LABELS[method], *cells(own, columns)] for method, own in by_method.items())
    return markdown(["Method", *(COLUMNS[name][0] for name in columns)], rows)
