from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studyplatform.commands import PlatformCommand
from studyplatform.results.exporting import export_study
from studyplatform.studies.drafts import find_study


class Command(PlatformCommand):
    help = "Write a study's data as CSV tables, with a codebook and the frozen definition."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--include-simulated", action="store_true")
        parser.add_argument("--include-recruiter-ids", action="store_true")

    def handle(self, *, out: Path, include_simulated: bool, **options: Any) -> str:
        study, with_ids = find_study(options["study"]), options["include_recruiter_ids"]
        count = export_study(study, out, include_simulated=include_simulated, include_ids=with_ids)
        left_out = 0 if include_simulated else study.participants.filter(simulated=True).count()
        note = f" {left_out} simulated ones need --include-simulated." if left_out else ""
        return f"Exported {count} participants to {out}.{note}"
