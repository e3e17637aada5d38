import io
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from studyplatform.commands import PlatformCommand
from studyplatform.recruiting.prompting import add_confirm_flag, confirm_by_sum
from studyplatform.refusal import Refusal
from studyplatform.results.bonuses import offer_bonuses
from studyplatform.results.ledger import read_ledger
from studyplatform.results.ledger_file import write_ledger
from studyplatform.results.payments import offer_approval
from studyplatform.results.reconciling import reconcile
from studyplatform.studies.drafts import find_study


class Command(PlatformCommand):
    help = "Print a run's ledger as CSV, or approve its submissions on Prolific."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--pilot", action="store_true", help="the pilot, not the main run")
        step = parser.add_mutually_exclusive_group()
        step.add_argument("--statuses", type=Path, metavar="FILE", help="Prolific's demographics")
        step.add_argument("--approve", action="store_true", help="approve those to be approved")
        step.add_argument("--bonuses", action="store_true", help="pay those worked out in admin")
        add_confirm_flag(parser)

    def handle(self, *, slug: str, pilot: bool, statuses: Path | None, **flags: Any) -> str:
        study = find_study(slug)
        if flags["approve"] or flags["bonuses"]:
            offer = partial(
                offer_approval if flags["approve"] else offer_bonuses, study, pilot=pilot
            )
            return confirm_by_sum(offer, flags["confirm"], self.stdout.write)
        if flags["confirm"]:
            raise Refusal("--confirm goes with --approve or --bonuses.")
        if statuses:
            with statuses.open("rb") as file:
                reconcile(study, file, statuses.name, pilot=pilot)
        write_ledger(read_ledger(study, pilot=pilot), text := io.StringIO(newline=None))
        return text.getvalue()
