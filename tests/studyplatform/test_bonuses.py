"""A bonus follows the score, and is paid once whatever goes wrong."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from studyplatform.jobs.models import Job
from studyplatform.participation.erasure import withdraw
from studyplatform.recruiting import bonus_orders, tokens
from studyplatform.recruiting.erasing import erase_submissions
from studyplatform.recruiting.models import Bonus, Payment
from studyplatform.recruiting.prolific import Prolific
from studyplatform.refusal import Refusal
from studyplatform.results import bonuses, runs
from tests.studyplatform.market import AGREE, ALL_RIGHT, HALF_RIGHT, agree_to, person, worker_round
from tests.studyplatform.researchers import work_off
from tests.studyplatform.sample import item_of, only
from tests.studyplatform.visitor import FIX, WRONG, Visitor

ONCE, NEVER = [[100], [63], []], [[], [], []]


@pytest.fixture
def earners(market):
    market.publish()
    answered = [ALL_RIGHT, HALF_RIGHT, [AGREE, WRONG, WRONG]]
    return [market.take(number, answers) for number, answers in enumerate(answered)]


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


def test_an_order_that_is_accepted_and_never_carried_out_can_be_paid_anew(market, confirmed):
    market.fake.is_prompt = False
    worker_round(), market.fake.lose_accepted()
    assert (states(), bonus_orders.release_bonuses(market.study, pilot=False)) == ({"sent"}, 0)
    Payment.objects.update(sent_at=F("sent_at") - timedelta(hours=2))
    assert bonus_orders.release_bonuses(market.study, pilot=False) == 2
    agree_to(bonuses.offer_bonuses(market.study, pilot=False)), worker_round()
    market.fake.settle()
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


def test_a_mistyped_amount_is_capped_for_someone_who_has_withdrawn_since(market, earners):
    market.set_bonus(rate=12_500, most=10_000)
    withdraw(earners[0][1].participant)
    market.set_bonus()
    assert list(Bonus.objects.values_list("cents", flat=True)) == [100, 63, 0]


@pytest.mark.django_db(transaction=True)
def test_someone_who_withdraws_during_the_scoring_is_not_scored_as_zero(market, monkeypatch):
    market.publish()
    leaver, read_answers = market.take(1)[1].participant, runs._visits

    def overtaken(ids):
        with ThreadPoolExecutor(1) as other:
            other.submit(lambda: (withdraw(leaver), connection.close())).result()
        return read_answers(ids)

    monkeypatch.setattr(runs, "_visits", overtaken)
    market.set_bonus()
    assert Bonus.objects.get().cents == 100


def test_without_a_token_each_bonus_is_in_one_list_only(market, earners, admin_client):
    tokens.disconnect(market.study)
    page = f"/admin/studies/study/{market.study.pk}/pay/"

    def press(**asked):
        """Confirm the step, and return the lists that the page then shows."""
        offer = admin_client.post(page, asked).context["offer"]
        shown = admin_client.post(page, asked | {"confirmed": offer.fingerprint}, follow=True)
        return [text.split() for text in re.findall(r'"Bonus lines"[^>]*>([^<]*)', shown.text)]

    def new_list(most):
        admin_client.post(page, {"measure": "choice_accuracy", "rate": "1.25", "most": most})
        return press(list_bonuses="")

    first = [f"{person(0)},1.00", f"{person(1)},0.63"]
    assert new_list(most=1) == [first]
    market.take(3)
    assert new_list(most=9) == [[f"{person(3)},1.25"], first]
    with pytest.raises(Refusal, match="3 bonuses"):
        erase_submissions(market.study)
    pasted, mistaken = Payment.objects.order_by("pk")
    assert press(list_unused=mistaken.pk) == [first]
    assert press(list_pasted=pasted.pk) == []
    assert market.ledger().spent()["bonuses"] == 163
    assert "already" in admin_client.post(page, {"list_unused": pasted.pk}, follow=True).text
    assert new_list(most=1) == [[f"{person(3)},1.00"]]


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
