"""The first page hands out a ticket, and starting redeems it.

Showing the page then stores nothing, so a link preview takes no place; and sending the same
ticket twice, as a double click does, leads to the same run.
"""

import secrets
from dataclasses import astuple, dataclass, field

from django.core import signing

SALT = "participation.ticket"


@dataclass(frozen=True)
class Ticket:
    study_id: int
    simulated: bool = False
    token: str = field(default_factory=lambda: secrets.token_hex(16))

    def signed(self) -> str:
        return signing.dumps(astuple(self), salt=SALT)


def read_ticket(text: str, study_id: int) -> Ticket | None:
    try:
        ticket = Ticket(*signing.loads(text, salt=SALT))
    except signing.BadSignature:
        return None
    return ticket if ticket.study_id == study_id else None
