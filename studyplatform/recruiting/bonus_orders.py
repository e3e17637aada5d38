"""Send confirmed bonuses to Prolific, each at most once.

Prolific pays an order as often as it is told to. So a bonus is committed as in doubt before its
order is sent, and only a refusal or a researcher takes it back from there. Whatever dies in
between, the worst case is a bonus that waits for a person to look at it.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import groupby

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from studyplatform.recruiting.models import Bonus, Payment, Submission
from studyplatform.recruiting.money import in_units
from studyplatform.recruiting.outbound import NoAnswer, NotDone
from studyplatform.recruiting.prolific import MAX_BONUSES, Prolific
from studyplatform.recruiting.tokens import prolific_for
from studyplatform.refusal import Refusal
from studyplatform.studies.models import Study

State = Bonus.State
LOOK_AGAIN, LEASE = timedelta(seconds=30), timedelta(minutes=2)
SETTLED_AFTER = timedelta(hours=1)
"""Prolific pays within minutes. An order that has left no trace by then was not carried out."""


def send_bonuses() -> None:
    """A worker's round: send what is confirmed, and look whether what was sent has been paid."""
    due = Bonus.objects.filter(state__in=Bonus.UNDER_WAY, next_look_at__lte=timezone.now())
    rows = due.select_related("study", "submission", "payment")
    rows = rows.defer("study__words").order_by("study", "submission__prolific_study", "id")
    for _, group in groupby(
        rows, lambda bonus: (bonus.study_id, _submission(bonus).prolific_study)
    ):
        bonuses = list(group)
        for start in range(0, len(bonuses), MAX_BONUSES):
            some = bonuses[start : start + MAX_BONUSES]
            # This only spares Prolific the same questions from two workers. `_claim` is the guard.
            if due.filter(pk__in=[b.pk for b in some]).update(next_look_at=timezone.now() + LEASE):
                _attend_to(some)


def release_bonuses(study: Study, *, pilot: bool) -> int:
    """Make payable again the bonuses whose order, an hour on, has still left no trace.

    That may also be an order that Prolific accepted, since it only pays later.
    """
    released = 0
    for bonus in overdue_bonuses(study, pilot=pilot).select_related("submission", "payment"):
        row = Bonus.objects.filter(pk=bonus.pk, state=bonus.state, payment=bonus.payment)
        if _look_at(bonus, prolific_for(study)):
            row.update(state=State.HELD, payment=None)  # Unless it has just turned to paid.
        else:
            released += row.update(state=State.DUE, payment=None, submission=None, problem="")
    return released


def overdue_bonuses(study: Study, *, pilot: bool) -> QuerySet[Bonus]:
    long_ago = timezone.now() - SETTLED_AFTER
    return study.bonuses.filter(pilot=pilot, state__in=Bonus.ORDERED, payment__sent_at__lt=long_ago)


def _attend_to(bonuses: list[Bonus]) -> None:
    """Deal with bonuses of one study on Prolific."""
    confirmed = [bonus for bonus in bonuses if bonus.state == State.CONFIRMED]
    try:
        prolific = prolific_for(bonuses[0].study)
        for bonus in (one for one in bonuses if one.state != State.CONFIRMED):
            with suppress(NotDone):
                _look_at(bonus, prolific)
        if unpaid := [bonus for bonus in confirmed if not _look_at(bonus, prolific)]:
            _order(unpaid, prolific)
    except Refusal as refusal:
        is_final = isinstance(refusal, NotDone) and not refusal.is_passing
        state = State.DUE if is_final else State.CONFIRMED
        _rows(confirmed).filter(state=State.CONFIRMED).update(state=state, problem=str(refusal))
    now = timezone.now()
    oldest = min((bonus.payment.sent_at for bonus in bonuses if bonus.payment), default=now)
    wait = LOOK_AGAIN if confirmed else min(max(LOOK_AGAIN, (now - oldest) / 2), SETTLED_AFTER)
    _rows(bonuses).update(next_look_at=now + wait)


def _look_at(bonus: Bonus, prolific: Prolific) -> bool:
    """Whether Prolific shows a bonus for the submission, which is then noted here.

    Asking first also catches one that was paid on its website, or after a backup was made.
    """
    paid = prolific.bonuses_paid(_submission(bonus).external_id)
    row = Bonus.objects.filter(pk=bonus.pk, state=bonus.state)
    if bonus.cents in paid:
        row.update(state=State.PAID, problem="")
    elif paid and bonus.state == State.CONFIRMED:
        amounts = ", ".join(map(in_units, paid))
        row.update(state=State.HELD, problem=f"It shows {amounts}. Pay any rest on its website.")
    return bool(paid)


def _order(bonuses: list[Bonus], prolific: Prolific) -> None:
    first = bonuses[0]
    cents = {_submission(bonus).external_id: bonus.cents for bonus in bonuses}
    order = prolific.set_up_bonuses(_submission(first).prolific_study, cents)
    payment = Payment(
        study=first.study, pilot=first.pilot, prolific_id=order.id, total_cents=order.total_amount
    )
    if not _claim(bonuses, payment):
        return
    in_doubt = payment.bonuses.filter(state=State.IN_DOUBT)
    try:
        prolific.pay(order.id)
    except NoAnswer as silence:
        in_doubt.update(problem=str(silence))
    except NotDone:
        with transaction.atomic():
            in_doubt.update(state=State.CONFIRMED, payment=None)
            payment.delete()
        raise
    else:
        in_doubt.update(state=State.SENT)


@transaction.atomic
def _claim(bonuses: list[Bonus], payment: Payment) -> bool:
    """Commit all of them to a payment, or none: another worker may have taken some."""
    payment.save()
    for bonus in bonuses:
        row = Bonus.objects.filter(pk=bonus.pk, state=State.CONFIRMED, cents=bonus.cents)
        if not row.update(state=State.IN_DOUBT, payment=payment, problem=""):
            transaction.set_rollback(True)
            return False
    return True


def _rows(bonuses: Sequence[Bonus]) -> QuerySet[Bonus]:
    return Bonus.objects.filter(pk__in=[bonus.pk for bonus in bonuses])


def _submission(bonus: Bonus) -> Submission:
    assert bonus.submission is not None, "A bonus gets its submission when it is confirmed."
    return bonus.submission
