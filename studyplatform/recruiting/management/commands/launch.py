import os
import sys
from argparse import ArgumentParser
from functools import partial
from getpass import getpass
from typing import Any

from studyplatform.commands import PlatformCommand, between
from studyplatform.recruiting import drafting, tokens
from studyplatform.recruiting.checks import Finding, check_launch, refuse_problems
from studyplatform.recruiting.launching import offer_publishing
from studyplatform.recruiting.models import Listing
from studyplatform.recruiting.money import read_cents
from studyplatform.recruiting.prompting import add_confirm_flag, confirm_by_sum
from studyplatform.refusal import Refusal
from studyplatform.studies.drafts import find_study
from studyplatform.studies.models import Study

TOKEN_VARIABLE = "PROLIFIC_TOKEN"


class Command(PlatformCommand):
    help = (
        "Check a study and its public address, show the cost, and make a draft on Prolific. "
        f"The token is asked for once, or read from {TOKEN_VARIABLE}."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--pilot", action="store_true", help="a pilot, not the main run")
        places, minutes = between(1, drafting.MAX_PLACES), between(1, drafting.MAX_MINUTES)
        parser.add_argument("--places", type=places, help="by default, from the quotas")
        parser.add_argument("--minutes", type=minutes, help="by default, an estimate")
        parser.add_argument("--reward", help="such as 1.50; by default, £9 or $12 an hour")
        parser.add_argument("--project", default="", help="its ID, if the account has several")
        parser.add_argument("--description", default="", help="by default, the study's summary")
        parser.add_argument(
            "--trust-address", action="store_true", help="go on if the site cannot reach itself"
        )
        only = parser.add_mutually_exclusive_group()
        only.add_argument("--check", action="store_true", help="only check; this needs no token")
        only.add_argument("--publish", action="store_true", help="publish the draft made before")
        add_confirm_flag(parser)

    def handle(self, *, slug: str, pilot: bool, trust_address: bool, **flags: Any) -> str:
        study = find_study(slug)
        terms = {name: flags[name] for name in ("places", "minutes", "project", "description")}
        if flags["publish"] and (flags["reward"] or any(terms.values())):
            raise Refusal("--publish takes the draft as it is. Make it again to change its terms.")
        if flags["publish"]:
            return self._publish(study, pilot, trust_address, flags["confirm"])
        if flags["confirm"]:
            raise Refusal("--confirm goes with --publish.")
        layout = drafting.layout_to_launch(study)
        if flags["check"]:
            self._show(check_launch(layout, pilot=pilot, trust_address=trust_address))
            return f"{slug} can be launched."
        reward = None if flags["reward"] is None else read_cents(flags["reward"])
        _connect(study)
        wishes = drafting.Wishes(pilot, reward_cents=reward, trust_address=trust_address, **terms)
        proposal = drafting.propose(study, wishes)
        self._show(proposal.findings)
        self.stdout.write("\n".join(f"{name}: {value}" for name, value in proposal.summary()))
        listing = drafting.make_draft(study, proposal)
        return (
            f"The draft {listing.prolific_id} is on Prolific. Read it there, and then run:\n"
            f"    studyplatform launch {slug}{' --pilot' * pilot} --publish"
        )

    def _publish(self, study: Study, pilot: bool, trust_address: bool, given: str | None) -> str:
        listing = study.listings.filter(pilot=pilot, state=Listing.State.UNPUBLISHED).last()
        if listing is None:
            run = "pilot" if pilot else "main run"
            raise Refusal(f"The {run} has no draft on Prolific. Launch it without --publish first.")
        _connect(study)
        offer = partial(offer_publishing, listing, trust_address=trust_address)
        return confirm_by_sum(offer, given, self.stdout.write)

    def _show(self, findings: list[Finding]) -> None:
        for finding in findings:
            if finding.level != "problem":
                self.stdout.write("Warning: " * (finding.level == "warning") + finding.text)
        refuse_problems(findings)


def _connect(study: Study) -> None:
    """A token is never a flag, which the shell's history and the list of processes would show."""
    if token := os.environ.get(TOKEN_VARIABLE):
        tokens.connect(study, token)
    elif not tokens.is_connected(study):
        if not sys.stdin.isatty():
            raise Refusal(f"Give Prolific's API token in {TOKEN_VARIABLE}, or in admin's Launch.")
        tokens.connect(study, getpass("Prolific's API token (it is not shown): "))
