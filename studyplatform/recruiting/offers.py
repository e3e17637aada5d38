"""What a researcher is asked to confirm before money moves."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

from studyplatform.recruiting.money import in_words
from studyplatform.refusal import Refusal


@dataclass(frozen=True)
class Offer:
    """A step that costs money, worked out but not taken."""

    action: str
    """Such as "Approve 3 submissions"."""
    cents: int | None
    """None if only the recruiter knows."""
    currency: str
    details: list[str]
    covers: object
    """Whatever must be the same when it is confirmed as when it was shown."""
    carry_out: Callable[[], str] = field(repr=False)

    @property
    def sum(self) -> str:
        return "" if self.cents is None else in_words(self.cents, self.currency)

    @property
    def title(self) -> str:
        return f"{self.action} for {self.sum}" if self.sum else self.action

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr((self.title, self.covers)).encode()).hexdigest()


def accept(offer: Offer, fingerprint: str) -> str:
    """Take the step, if it is still the one that was shown. Returns what happened, in words."""
    if fingerprint != offer.fingerprint:
        raise Refusal("Nothing was done, because this has changed since it was shown. Look again.")
    return offer.carry_out()


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
