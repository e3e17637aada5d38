from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from studyplatform.commands import PlatformCommand
from studyplatform.refusal import Refusal
from studyplatform.studies.definition import Alternative


class Command(PlatformCommand):
    help = "Write report.html and results.json from an export, or from any table."
    needs_data = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("path", type=Path, help="an export (folder or zip), or a CSV or TSV table")
        add("--out", type=Path, required=True, metavar="DIR")
        add("--group", metavar="COLUMN", help="the column that says who is in which group")
        add("--measure", action="append", default=[], help="a column to test; may be repeated")
        add("--compare", nargs=2, metavar=("A", "B"), help="the two groups")
        add("--alternative", choices=get_args(Alternative), help="of A relative to B")

    def handle(self, *, path: Path, out: Path, compare: list[str] | None, **options: Any) -> str:
        import analysis

        try:
            results = analysis.analyze(
                path,
                out,
                group=options["group"],
                measures=options["measure"],
                compare=(compare[0], compare[1]) if compare else None,
                alternative=options["alternative"],
            )
        except analysis.AnalysisError as error:
            raise Refusal(str(error)) from error
        return f"{results.summary()}\n\nWrote {out / 'report.html'} and {out / 'results.json'}."
