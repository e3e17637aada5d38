"""Have a step that costs money confirmed on the command line, by its sum."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable

from studyplatform.recruiting.money import in_units, read_cents
from studyplatform.recruiting.offers import Offer, accept
from studyplatform.refusal import Refusal


def add_confirm_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--confirm", metavar="SUM", help="the sum, instead of typing it when asked")


def confirm_by_sum(
    make_offer: Callable[[], Offer], given: str | None, say: Callable[[str], None]
) -> str:
    """Show the offer, and take the step if its sum is given or typed."""
    offer = make_offer()
    say("\n".join([f"{offer.title}?", *offer.details]))
    expected = in_units(offer.cents or 0)
    if given is None and not sys.stdin.isatty():
        raise Refusal(f"Nothing was done. To go ahead, add --confirm {expected}")
    answer = input(f"To go ahead, type {expected}: ") if given is None else given
    if not answer.strip() or read_cents(answer) != offer.cents:
        raise Refusal(f"Nothing was done: the sum is {expected}.")
    return accept(make_offer() if given is None else offer, offer.fingerprint)  # Time has passed.
