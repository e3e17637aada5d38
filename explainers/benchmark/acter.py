"""Measure ACTER and its baselines as the paper's Tables 3 and 4 do, and check their answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from explainers.agents.pairing import prepare
from explainers.benchmark.acter_paper import AGENTS
from explainers.core.units import Progress
from explainers.methods.acter import acter as acter_method
from explainers.methods.acter.explanation import Counterfactual, Explanation, read_explanations
from explainers.methods.acter.failures import edited
from explainers.methods.acter.metrics import Metrics
from explainers.methods.acter.settings import ActerSettings
from explainers.running.runner import set_up
from explainers.tasks.futures import Branch, tree
from explainers.tasks.protocol import Task

LASTING_STEPS = ActerSettings().lookahead
VALIDITIES = {"paper": 0, "lasting": LASTING_STEPS}
ACTER = {"baselines": ["all"]}
# On the farm, `auto` mostly is NSGA-II, and there is seldom an exact front to hold it against.
VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "highway": {"acter": ACTER, "nsga2": {"search": "nsga2"}, "four_options": {"options": 4}},
    "farm": {"acter": ACTER},
}


def benchmark_task(
    name: str, episodes: range, out: Path, workers: int | None, progress: Progress
) -> dict[str, Any]:
    """The figures under each validity. Each run is kept in `out`, and not made again."""
    task, _ = prepare(name, AGENTS[name])
    run = partial(_run, name, episodes, workers, progress)
    results = {}
    for validity, lookahead in VALIDITIES.items():
        runs = {
            variant: run(out / f"{name}-{validity}-{variant}", {"lookahead": lookahead, **given})
            for variant, given in VARIANTS[name].items()
        }
        failures = (dict(zip(runs, row, strict=True)) for row in zip(*runs.values(), strict=True))
        results[validity] = measure(task, failures)
    return {"episodes": len(episodes), "first_seed": episodes.start, "validities": results}


def measure(task: Task, failures: Iterable[dict[str, Explanation]]) -> dict[str, Any]:
    """`failures` gives each failure's explanations by variant."""
    metrics: dict[str, Metrics] = defaultdict(lambda: Metrics(task.actions))
    counts: Counter[str] = Counter()
    for variants in failures:
        acter = variants["acter"]
        root = tree(task, acter.as_failure().start(task))
        methods = {name: found.counterfactuals for name, found in acter.baselines.items()}
        methods |= {name: found.counterfactuals for name, found in variants.items()}
        for method, fixes in methods.items():
            metrics[method].add(fixes)
            for fix in fixes:
                _check(metrics[method], root, fix)
        counts.update(_tally(root, acter))
        if "nsga2" in variants and acter.search == "exact":
            front, found = ({fix.actions for fix in methods[name]} for name in ("acter", "nsga2"))
            counts.update(exact_front=len(front), exact_front_found_by_nsga2=len(front & found))
    return {"counts": dict(counts), "methods": {name: m.means() for name, m in metrics.items()}}


def _run(
    name: str,
    episodes: range,
    workers: int | None,
    progress: Progress,
    out: Path,
    given: dict[str, Any],
) -> Iterator[Explanation]:
    def labelled(items: Iterable[Any], stage: str, total: int) -> Iterable[Any]:
        return progress(items, f"{out.name}: {stage.lower()}", total)

    given = given | {"seed": episodes.start, "episodes": len(episodes)}
    runner = set_up(acter_method, name, AGENTS[name], given, renders=False)
    if not runner.is_finished_in(out):
        runner.write(out, workers, labelled)
    return read_explanations(out)


def _check(metrics: Metrics, root: Branch, fix: Counterfactual) -> None:
    """Played again, apart from the search that proposed it."""
    end = root.follow(fix.actions)
    metrics.note("validity", not end.is_lost)
    metrics.note("postponed", not end.can_survive(LASTING_STEPS, fix.actions[-1]))


def _tally(root: Branch, acter: Explanation) -> dict[str, int]:
    factual, actions = acter.factual, root.meter.task.actions.all or ()
    edits = (edited(factual, step, action) for step in range(len(factual)) for action in actions)
    has_single_fix = any(root.follow(e).can_survive(acter.lookahead, e[-1]) for e in edits)
    return {
        "failures": 1,
        "searched_exactly": int(acter.search == "exact"),
        "proven_unavoidable": int(bool(acter.unavoidable)),
        "with_single_fix": int(has_single_fix),
        "single_fix_given": int(any(fix.sparsity == 1 for fix in acter.counterfactuals)),
    }
