"""The ledger with no token: lists to paste, and Prolific's file."""

import io
import os
import re
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from studyplatform.participation.erasure import withdraw
from studyplatform.recruiting.models import Submission
from studyplatform.refusal import Refusal
from studyplatform.results.reconciling import read_submissions
from tests.studyplatform.visitor import FIX, GOOD_ANSWERS, RATINGS, WRONG, Visitor

RUNS = {
    "a": GOOD_ANSWERS,
    "b": GOOD_ANSWERS,
    "c": GOOD_ANSWERS,
    "d": [*GOOD_ANSWERS[:5], WRONG, FIX, WRONG, RATINGS],
    "e": GOOD_ANSWERS[:3],
    "9": [*GOOD_ANSWERS[:2], WRONG, WRONG],
    "f": GOOD_ANSWERS,
}
S = "5" * 23
"""A submission's ID is this and its person's letter."""
TABLE = f"""\
Submission id,Participant id,Status,Completion code,Age
{S}0,aaaaaaaaaaaaaaaaaaaaaaaa,RETURNED,,30
{S}a,aaaaaaaaaaaaaaaaaaaaaaaa,AWAITING REVIEW,done1,30
{S}b,bbbbbbbbbbbbbbbbbbbbbbbb,APPROVED,NOCODE,DATA_EXPIRED
{S}c,cccccccccccccccccccccccc,TIMED-OUT,,CONSENT_REVOKED
{S}e,eeeeeeeeeeeeeeeeeeeeeeee,AWAITING_REVIEW,DONE1,41
{S}f,ffffffffffffffffffffffff,AWAITING REVIEW,DONE1,22
{S}1,111111111111111111111111,APPROVED,DONE1,22
{S}2,222222222222222222222222,RETURNED,,CONSENT_REVOKED
{S}9,999999999999999999999999,REJECTED,,22
"""


@pytest.fixture
def page(document, launch):
    document["recruitment"]["recruiter"] = "prolific"
    study = launch()
    for letter, answers in RUNS.items():
        link = f"/s/tiny/?PROLIFIC_PID={letter * 24}&SESSION_ID={S}{letter}"
        last = Visitor(link).start().answer(answers)
    withdraw(last.participant)
    return f"/admin/studies/study/{study.pk}/pay/"


def lists(response):
    """The last character of each ID, in each list to paste."""
    texts = re.findall(r"readonly>([^<]*)<", response.text)
    return ["".join(line[-1] for line in text.split()) for text in texts]


def entries(response):
    return {e.submission.external_id[-1]: e for e in response.context["ledger"].entries}


def mark(client, page, shown):
    """Press the button under the list to approve, on a page that was shown, and confirm."""
    posted = {"mark": re.search(r'name="mark" value="([^"]*)"', shown.text)[1]}
    offer = client.post(page, posted).context["offer"]
    return client.post(page, posted | {"confirmed": offer.fingerprint}, follow=True)


def test_the_lists_have_submissions_until_they_are_marked_as_approved(page, admin_client):
    shown = admin_client.get(page)
    assert lists(shown) == ["abcf", "d", "9"]
    Visitor(f"/s/tiny/?PROLIFIC_PID={'e' * 24}&SESSION_ID={S}e").answer(GOOD_ANSWERS[3:])
    assert lists(mark(admin_client, page, shown)) == ["e", "d", "9"]  # It was not in the list.


def test_the_file_shows_who_was_marked_as_approved_but_had_timed_out(page, admin_client):
    def paste(table=TABLE):
        return admin_client.post(page, {"reconcile": "", "pasted": table}, follow=True)

    mark(admin_client, page, admin_client.get(page))
    found = entries(paste())
    assert (found["a"].submission.status, found["c"].place) == ("approved", "review")
    admin_client.post(page, {"decide": f"{found['c'].submission.pk}:approve"})
    shown = paste(TABLE.replace("AWAITING_REVIEW", "ACTIVE"))
    Visitor(f"/s/tiny/?PROLIFIC_PID={'e' * 24}&SESSION_ID={S}e").answer(GOOD_ANSWERS[3:])
    assert lists(shown)[0] == lists(admin_client.get(page))[0] == "c"  # e has not handed in.
    mark(admin_client, page, shown)
    assert entries(paste())["c"].submission.status == "approved"


def test_prolifics_file_gives_every_submission_its_place_and_reason(page, admin_client):
    posted = {"reconcile": "", "file": io.BytesIO(TABLE.encode())}
    found = entries(admin_client.post(page, posted, follow=True))
    assert {key: (entry.place, entry.reason[-37:]) for key, entry in found.items()} == {
        "0": ("nothing_owed", "5555555a. On Prolific it is returned."),
        "a": ("approve", "Completed."),
        "b": ("nothing_owed", "Approved. Completed."),
        "c": ("review", "ned, but on Prolific it is timed out."),
        "d": ("review", "age, but failed the attention checks."),
        "e": ("review", "nishing. Taking part, on page 4 of 9."),
        "f": ("approve", "Completed, and then withdrew."),
        "1": ("nothing_owed", "ed, although they never started here."),
        "2": ("nothing_owed", "ted here. On Prolific it is returned."),
        "9": ("review", "iz. Prolific wants a return for that."),
    }
    assert {key: [note[:20] for note in e.notes] for key, e in found.items() if e.notes} == {
        "b": ["They gave the code N"],
        "c": ["Revoked consent on P", "Their answers count "],
        "f": ["Their score is erase"],
    }
    assert not Submission.objects.filter(person="f" * 24)


def test_a_code_that_is_handed_in_twice_is_paid_once(page, admin_client):
    rows = [f"{S}{end},{'a' * 24},{status}" for end, status in ("aA", "3W")]
    table = "\n".join(["Submission id,Participant id,Status", *rows])
    table = table.replace(",A", ",APPROVED").replace(",W", ",AWAITING REVIEW")
    found = entries(admin_client.post(page, {"reconcile": "", "pasted": table}, follow=True))
    assert (found["a"].place, found["3"].place, found["b"].place) == (
        "nothing_owed",
        "return",
        "review",
    )


def test_a_wrong_list_is_explained_and_changes_nothing(page, admin_client):
    for query, pasted, message in [
        ("", "name\nx\n", "has no columns Participant id and Status"),
        ("", f"Participant id,Status\n{'3' * 24},APPROVED", "seems to be another study"),
        ("?run=pilot", TABLE, "lists the main run"),
    ]:
        assert message in admin_client.post(page + query, {"reconcile": "", "pasted": pasted}).text
    assert set(Submission.objects.values_list("status", "absence")) == {("", "")}


def test_those_who_took_part_before_there_was_a_ledger_are_in_it(page, admin_client):
    Submission.objects.all().delete()
    migration = import_module("studyplatform.recruiting.migrations.0002_earlier_submissions")
    migration.record_earlier_submissions(apps, SimpleNamespace(connection=connection))
    assert lists(admin_client.get(page)) == ["abc", "d", "9"]  # A withdrawal erased the submission.
    assert (
        lists(admin_client.post(page, {"reconcile": "", "pasted": TABLE}, follow=True))[0] == "af"
    )


def read(content):
    return read_submissions(io.BytesIO(content), "the file")


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        ("sep=;\n" + TABLE.replace(",", ";") + ";;;;\n\n").encode(),
        TABLE.replace("Participant id", " participant_id ").replace("a" * 24, "A" * 24).encode(),
    ],
)
def test_the_file_reads_the_same_however_it_was_saved(saved):
    assert read(saved) == read(TABLE.encode())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name,age\nx,3\n", "has no columns Participant id and Status"),
        (TABLE.replace("1" * 24, "1.11E+23").encode(), "row 8: '1.11e.23' is not a Prolific ID"),
        (TABLE.replace("TIMED-OUT", "TIMED").encode(), "row 5: 'timed' is not a status"),
        (TABLE[: TABLE.index("RETURNED,,C")].encode(), "row 9 has no Status"),
        (f"{TABLE}Total,,,,\n".encode(), "row 11 has no Participant id"),
        (b"PK\3\4\0\0 workbook", "is not a text table. Use the CSV file as Prolific gave it"),
        (b" " * 10_000_001, "over the limit of 10 MB"),
    ],
    ids=["columns", "mangled", "status", "cut", "total", "xlsx", "size"],
)
def test_another_file_is_refused(content, message):
    with pytest.raises(Refusal, match=message):
        read(content)


@given(st.integers(0, len(TABLE)), st.binary(max_size=8))
def test_a_damaged_file_gives_ids_or_a_refusal(place, noise):
    try:
        found = read(TABLE[:place].encode() + noise + TABLE[place:].encode())
    except Refusal:
        return
    assert all(re.fullmatch("[0-9a-f]{24}", who) for who in (one.person for one in found))


def test_a_file_in_prolifics_own_layout_is_read():
    folder = os.environ.get("STUDYPLATFORM_REFERENCE_DATA") or pytest.skip("no reference data")
    found = read((Path(folder) / "exports/prolific_demographics.csv").read_bytes())
    assert [(one.status, one.is_revoked) for one in found[1:4]] == [
        ("approved", False),
        ("returned", True),
        ("timed out", True),
    ]
