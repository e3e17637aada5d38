"""The benchmark's results as Markdown."""

from typing import Any

from explainers.benchmark.acter import VALIDITIES
from explainers.benchmark.acter_paper import paper_figure

COLUMNS = {
    "highlights": "HIGHLIGHTS",
    "certain": "CERTAIN",
    "uncertain": "UNCERTAIN",
    "local_min": "LOCAL_MIN",
    "local_max": "LOCAL_MAX",
    "nsga2": "NSGA-II",
    "acter": "ACTER",
    "four_options": "ACTER, 4 options",
}
ROWS = {
    "solved": "Table 3: failures solved",
    "validity": "Validity",
    "postponed": "Only postponed",
    "proximity": "Proximity",
    "sparsity": "Sparsity / k",
    "certainty": "Certainty",
    "recency": "Recency",
    "coverage": "Table 4: coverage",
    "action_diversity": "Action diversity",
    "property_diversity": "Property diversity",
}
SHARES = ("solved", "postponed")


def tables(results: dict[str, Any]) -> str:
    """Each cell is ours, with the paper's in brackets."""
    return "\n".join(
        _section(task, result["episodes"], validity, figures)
        for task, result in results.items()
        for validity, figures in result["validities"].items()
    )


def _section(task: str, episodes: int, validity: str, figures: dict[str, Any]) -> str:
    whose = "the paper's validity" if validity == "paper" else "fixes that last"
    heading = f"### {task.capitalize()}, {whose} (lookahead {VALIDITIES[validity]})\n"
    if not (counts := figures["counts"]):
        return f"{heading}\nNo failure in {episodes:,} episodes.\n"
    methods = figures["methods"]
    names = [name for name in COLUMNS if name in methods]
    rows = [["Ours (paper)", *(COLUMNS[name] for name in names)], ["---"] * (len(names) + 1)]
    rows += [[ROWS[row], *(_cell(task, row, name, methods) for name in names)] for row in ROWS]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    notes = [
        "{failures} failures in {episodes:,} episodes: {searched_exactly} were searched exactly, "
        "and {proven_unavoidable} proven unavoidable.",
        "{with_single_fix} have a one-action fix, and {single_fix_given} were given one.",
    ]
    if "exact_front" in counts:
        notes.append(
            "At the paper's budget, NSGA-II found {exact_front_found_by_nsga2} of the "
            "{exact_front} sequences on the exact fronts."
        )
    return "\n".join([heading, table, *notes, ""]).format(episodes=episodes, **counts)


def _cell(task: str, metric: str, method: str, methods: dict[str, dict[str, float]]) -> str:
    def shown(value: float | None, digits: int) -> str:
        if value is None:
            return "-"
        return f"{value:.{digits}%}" if metric in SHARES else f"{value:.2f}"

    theirs = paper_figure(task, metric, method)
    return shown(methods[method].get(metric), 1) + (f" ({shown(theirs, 0)})" * (theirs is not None))
