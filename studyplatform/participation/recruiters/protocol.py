from collections.abc import Mapping
from typing import Protocol


class MissingId(Exception):
    """The link does not say who is arriving. The message is for the participant."""


class Recruiter(Protocol):
    label: str
    link_query: str
    """What the researcher adds to the study's link when giving it to the recruiter."""

    def identify(self, query: Mapping[str, object]) -> str | None:
        """An ID that cannot be guessed, since it reopens its run; None if there are no IDs."""

    def return_url(self, code: str) -> str | None: ...
