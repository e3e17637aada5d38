"""A bonus follows the score, and is paid once whatever goes wrong."""

import re
from datetime import timedelta

import pytest
from django.db.models import F

from studyplatform.jobs.models import Job
from studyplatform.participation.erasure import withdraw
from studyplatform.recruiting import bonus_orders, tokens
from studyplatform.recruiting.models import Bonus, Payment
from studyplatform.recruiting.prolific import Prolific
from studyplatform.refusal import Refusal
from studyplatform.results import bonuses
from tests.studyplatform.market import AGREE, ALL_RIGHT, HALF_RIGHT, agree_to, person, worker_round
from tests.studyplatform.researchers import work_off
from tests.studyplatform.sample import item_of, only
from tests.studyplatform.visitor import FIX, WRONG, Visitor

ONCE, NEVER = [[100], [63], []], [[], [], []]


@pytest.fixture
def earners(market):
    market.publish()
    runs = [ALL_RIGHT, HALF_RIGHT, [AGREE, WRONG, WRONG]]
    return [market.take(number, answers) for number, answers in enumerate(runs)]


@pytest.fixture
def confirmed(market, earners):
    market.set_bonus()
    agree_to(bonuses.offer_bonuses(market.study, pilot=False))


def paid(market):
    return [one["bonus_payments"] for one in market.fake.submissions.values()]


def states():
    return set(Bonus.objects.filter(cents__gt=0).values_list("state", flat=True))


def try_everything_again(market):
    market.set_bonus(rate=200)
    with pytest.raises(Refusal, match="No bonus is waiting"):
        bonuses.offer_bonuses(market.study, pilot=False)
    worker_round(), worker_round()


def test_a_bonus_follows_the_score_up_to_its_cap_and_needs_its_own_confirmation(market, earners):
    market.set_bonus()
    first, second = (bonuses.offer_bonuses(market.study, pilot=False) for _ in "12")
    worker_round()
    assert (first.title, paid(market)) == ("Pay 2 bonuses for £2.18", NEVER)
    before = market.fake.balance
    agree_to(first), worker_round()
    with pytest.raises(Refusal, match="Nothing was paid"):
        agree_to(second)
    try_everything_again(market)
    assert (paid(market), states(), before - market.fake.balance) == (ONCE, {"paid"}, 218)


@pytest.mark.parametrize("how", ["drop", 500])
def test_a_payment_whose_answer_is_lost_is_not_sent_again(market, confirmed, how):
    market.fake.is_prompt = False
    market.fake.fail("/pay/", how, after=True)
    worker_round()
    try_everything_again(market)
    assert (states(), bonus_orders.release_bonuses(market.study, pilot=False)) == ({"in_doubt"}, 0)
    market.fake.settle()
    Payment.objects.update(sent_at=F("sent_at") - timedelta(hours=2))
    assert bonus_orders.release_bonuses(market.study, pilot=False) == 0
    assert (paid(market), states(), market.fake.count("/pay/")) == (ONCE, {"paid"}, 1)


def test_a_death_just_before_paying_waits_for_the_researcher(market, confirmed, monkeypatch):
    def die(*_):
        raise SystemExit

    with monkeypatch.context() as dying, pytest.raises(SystemExit):  # noqa: PT012
        dying.setattr(Prolific, "pay", die)
        worker_round()
    try_everything_again(market)
    assert (paid(market), states()) == (NEVER, {"in_doubt"})
    Payment.objects.update(sent_at=F("sent_at") - timedelta(hours=2))
    assert bonus_orders.release_bonuses(market.study, pilot=False) == 2
    agree_to(bonuses.offer_bonuses(market.study, pilot=False)), worker_round()
    assert paid(market) == ONCE


def test_of_two_workers_only_one_pays(market, confirmed, monkeypatch):
    market.fake.is_prompt, set_up = False, Prolific.set_up_bonuses

    def overtaken(*arguments):
        monkeypatch.setattr(Prolific, "set_up_bonuses", set_up)
        worker_round()
        return set_up(*arguments)

    monkeypatch.setattr(Prolific, "set_up_bonuses", overtaken)
    worker_round(), market.fake.settle()
    assert (paid(market), Payment.objects.count()) == (ONCE, 1)


def test_a_busy_prolific_is_tried_again_and_an_empty_balance_is_not(market, confirmed):
    market.fake.fail("/pay/", 429)
    worker_round()
    assert (states(), paid(market)) == ({"confirmed"}, NEVER)
    market.fake.balance = 217
    worker_round()
    assert (states(), Bonus.objects.first().problem) == (
        {"due"},
        "Prolific refused: Insufficient funds.",
    )
    market.fake.balance = 218
    agree_to(bonuses.offer_bonuses(market.study, pilot=False)), worker_round()
    assert (paid(market), market.fake.balance) == (ONCE, 0)


def test_a_bonus_that_prolific_already_shows_is_not_sent(market, earners, confirmed):
    """As after restoring a backup, or paying on Prolific's website."""
    earners[0][0]["bonus_payments"].append(100)
    earners[1][0]["bonus_payments"].append(50)
    worker_round()
    assert (states(), market.fake.count("/pay/")) == ({"paid", "held"}, 0)


def test_those_who_withdraw_keep_a_bonus_worked_out_before_and_else_get_the_set_amount(
    market, earners
):
    withdraw(earners[1][1].participant)
    market.set_bonus()
    assert "score is erased" in market.ledger().entries[1].notes[0]
    withdraw(earners[0][1].participant)
    market.set_bonus(withdrawn=40)
    agree_to(bonuses.offer_bonuses(market.study, pilot=False)), worker_round()
    assert paid(market) == [[100], [40], []]


def test_without_a_token_each_bonus_is_in_one_list_only(market, earners, admin_client):
    tokens.disconnect(market.study)
    page = f"/admin/studies/study/{market.study.pk}/pay/"

    def new_list():
        admin_client.post(page, {"measure": "choice_accuracy", "rate": "1.25", "most": 1})
        asked = {"list_bonuses": ""}
        offer = admin_client.post(page, asked).context["offer"]
        shown = admin_client.post(page, asked | {"confirmed": offer.fingerprint}, follow=True)
        return re.search(r'"Bonus lines"[^>]*>([^<]*)', shown.text)[1].split()

    assert new_list() == [f"{person(0)},1.00", f"{person(1)},0.63"]
    market.take(3)
    assert new_list() == [f"{person(3)},1.00"]


def test_a_large_study_is_scored_by_a_worker_and_never_by_the_page(
    market, earners, admin_client, monkeypatch
):
    monkeypatch.setattr(bonuses, "MAX_PAGES_AT_ONCE", 8)
    page = f"/admin/studies/study/{market.study.pk}/pay/"
    with monkeypatch.context() as web:
        web.setattr(bonuses, "rows_of", lambda *_: pytest.fail("The page read the answers."))
        admin_client.post(page, {"measure": "choice_accuracy", "rate": "1.25", "most": 1})
        assert "A worker is working them out" in admin_client.get(page).text
    with pytest.raises(Refusal, match="still being worked out"):
        bonuses.offer_bonuses(market.study, pilot=False)
    job = work_off(Job.objects.get())
    assert "Open the ledger" in admin_client.get(job.get_absolute_url()).text
    assert list(Bonus.objects.values_list("cents", flat=True)) == [100, 63, 0]


def test_within_subjects_a_bonus_is_for_all_conditions(document, launch):
    document["recruitment"]["recruiter"], document["design"] = "prolific", "within"
    only(document, item_of(document, "test_1"), repeat="same")
    study = launch()
    Visitor(f"/s/tiny/?PROLIFIC_PID={person(1)}").start().answer([FIX, FIX | {"step": 1}])
    terms = {"rate_cents": 300, "most_cents": 900}
    bonuses.set_rule(study, None, pilot=False, measure="correction_accuracy", **terms)
    assert Bonus.objects.get().amount == "1.50"
