from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from explainers.app.commands import ExplainerCommand
from explainers.app.papers import acter, safe_rl
from explainers.core.files import write_json

PAPERS: dict[str, Any] = {"acter": acter, "safe-rl": safe_rl}


class Command(ExplainerCommand):
    help = "Rebuild a paper's tables. An interrupted run resumes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        papers = parser.add_subparsers(dest="paper", required=True)
        for name, paper in PAPERS.items():
            own = papers.add_parser(name, help=paper.HELP, description=paper.HELP)
            own.add_argument("--out", type=Path, default=Path(f"benchmark-{name}"), metavar="DIR")
            paper.add_arguments(own)

    def handle(self, *, paper: str, **options: Any) -> str:
        out, (results, tables) = options["out"], PAPERS[paper].run(options)
        write_json(out / "results.json", {"format_version": 1, "tasks": results})
        (out / "tables.md").write_text(tables, encoding="utf-8")
        return f"{tables}\nWrote {out / 'tables.md'} and {out / 'results.json'}."
