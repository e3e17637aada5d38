"""A short study on the fake Prolific, and people who come to it from there."""

import io
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from studyplatform.recruiting import drafting, tokens
from studyplatform.recruiting.bonus_orders import send_bonuses
from studyplatform.recruiting.launching import offer_publishing
from studyplatform.recruiting.models import Bonus
from studyplatform.recruiting.offers import accept
from studyplatform.results.bonuses import set_rule
from studyplatform.results.payments import fresh_ledger
from studyplatform.results.reconciling import reconcile
from tests.fake_prolific import TOKEN
from tests.studyplatform import sample
from tests.studyplatform.visitor import RIGHT, WRONG, Visitor

REWARD, PLACE = 150, 200
"""In pence. The second is with the fake's fee of a third."""
AGREE, DECLINE = {"consent": 1}, {"consent": 2}
ALL_RIGHT, HALF_RIGHT = [AGREE, RIGHT, RIGHT], [AGREE, RIGHT, WRONG]
NO_SITE = "http://127.0.0.1:1"


def shorten(document, quota=None):
    """Make it consent and two scored questions, the first with a clip."""
    asking = {
        "type": "choice",
        "question": "Which?",
        "options": ["Wrong", "Right"],
        "correct": "Right",
    }
    first = asking | {"key": "first", "scenario": sample.SCENARIOS[1]}
    test = {"key": "test", "kind": "testing", "items": [first, asking | {"key": "second"}]}
    document |= {"phases": [document["phases"][0], test], "analysis": {}}
    for condition in document["conditions"]:
        condition["quota"] = quota
    return document


def person(number):
    return f"a{number:023x}"


def agree_to(offer):
    return accept(offer, offer.fingerprint)


class Market:
    def __init__(self, study, fake):
        self.study, self.fake, self.listing = study, fake, None
        tokens.connect(study, TOKEN)

    def draft(self, *, pilot=False, places=20):
        wishes = drafting.Wishes(pilot, places, 5, REWARD, trust_address=True)
        self.listing = drafting.make_draft(self.study, drafting.propose(self.study, wishes))
        return self.listing

    def publish(self, **terms):
        agree_to(offer_publishing(self.draft(**terms), trust_address=True))
        self.study.refresh_from_db()
        return self.listing

    def arrive(self, number):
        """Their submission, and themselves on the first page that they are shown."""
        submission = self.fake.accept(self.listing.prolific_id, person(number))
        return submission, Visitor(submission["link"].removeprefix(NO_SITE))

    def take(self, number, answers=ALL_RIGHT):
        """Answer these pages, and hand in the code if one is shown."""
        submission, visitor = self.arrive(number)
        if visitor.start().answer(answers).code:
            self.fake.hand_in(submission, visitor.code)
        return submission, visitor

    def ledger(self, *, pilot=False):
        return fresh_ledger(self.study, pilot=pilot)

    def places(self, *, pilot=False):
        return {e.submission.external_id: e.place for e in self.ledger(pilot=pilot).entries}

    def paste(self, *, pilot=False):
        table = self.fake.demographics(self.listing.prolific_id).encode()
        reconcile(self.study, io.BytesIO(table), "The list", pilot=pilot)

    def set_bonus(self, rate=125, most=100, withdrawn=None, *, pilot=False):
        terms = {"rate_cents": rate, "most_cents": most, "withdrawn_cents": withdrawn}
        return set_rule(self.study, None, pilot=pilot, measure="choice_accuracy", **terms)

    def idle(self):
        self.study.participants.update(last_seen_at=F("last_seen_at") - timedelta(hours=1))


def worker_round():
    """As if enough time had passed for every bonus to be looked at again."""
    Bonus.objects.update(next_look_at=timezone.now())
    send_bonuses()
