from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from explainers.app.commands import ExplainerCommand
from explainers.benchmark.acter_paper import EPISODES
from explainers.files import write_json
from studyplatform.commands import between, progress


class Command(ExplainerCommand):
    help = "Rebuild a paper's tables with the shipped agents. An interrupted run resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        papers = parser.add_subparsers(dest="paper", required=True)
        add = papers.add_parser("acter", help="Tables 3 and 4").add_argument
        add("--task", nargs="+", choices=list(EPISODES), default=list(EPISODES))
        add("--episodes", type=between(1, 10**6), help="default: as many as in the paper")
        add("--seed", type=between(0, 2**53), default=0, help="the first episode's")
        add("--out", type=Path, default=Path("benchmark-acter"), metavar="DIR")
        add("--workers", type=between(1, 1024), help="default: one for each core")

    def handle(self, *, task: list[str], seed: int, out: Path, **options: Any) -> str:
        from explainers.benchmark.acter import benchmark_task
        from explainers.benchmark.acter_tables import tables

        results = {}
        for name in task:
            episodes = range(seed, seed + (options["episodes"] or EPISODES[name]))
            results[name] = benchmark_task(name, episodes, out, options["workers"], progress)
        write_json(out / "results.json", {"format_version": 1, "tasks": results})
        (out / "tables.md").write_text(tables(results), encoding="utf-8")
        return f"{tables(results)}\nWrote {out / 'tables.md'} and {out / 'results.json'}."
