"""SONA's students get their credit from the server, and SONA's words."""

import pytest

from studyplatform.participation.erasure import erase_recruiter_ids, withdraw
from studyplatform.recruiting.models import Place, Submission
from studyplatform.refusal import Refusal
from studyplatform.results.credits import grant_due_credits, retry_credits
from studyplatform.results.ledger import read_ledger
from studyplatform.results.payments import decide
from studyplatform.studies.publishing import STATES, set_state
from tests.fake_prolific import CREDIT_TOKEN
from tests.studyplatform.market import AGREE, ALL_RIGHT, DECLINE, shorten
from tests.studyplatform.visitor import Visitor

CLIENT_SIDE, SERVER_SIDE = "webstudy_credit.aspx", "services/SonaAPI.svc/WebstudyCredit"


@pytest.fixture
def sona(document, launch, prolific):
    def publish(token=CREDIT_TOKEN, path=CLIENT_SIDE):
        url = f"https://school.invalid/{path}?experiment_id=7&credit_token={token}&survey_code=XXXX"
        document["recruitment"] |= {"recruiter": "sona", "return_urls": {"completed": url}}
        return launch()

    shorten(document)
    return publish


def student(code, answers=ALL_RIGHT):
    return Visitor(f"/s/tiny/?survey_code={code}").start().answer(answers)


def places(study):
    return [entry.place for entry in read_ledger(study, pilot=False).entries]


@pytest.mark.parametrize("path", [CLIENT_SIDE, SERVER_SIDE])
def test_finishers_are_credited_once_and_nobody_sees_the_token(sona, prolific, path):
    study = sona(path=path)
    done, declined, _ = student(101), student(102, [DECLINE]), student(103, [AGREE])
    assert "Your credit will appear in SONA" in done.html
    assert "cancel your sign-up in SONA" in declined.html
    for words in (CREDIT_TOKEN, "return the study", "Copy this code", "press the button"):
        assert words not in done.html + declined.html
    grant_due_credits(), retry_credits(study), grant_due_credits()
    assert (prolific.credits, set(places(study))) == (["101"], {Place.NOTHING_OWED})
    decide(study, Submission.objects.get(person="103").pk, Place.APPROVE, pilot=False)
    grant_due_credits()
    assert prolific.credits == ["101", "103"]


def test_a_credit_outlasts_an_outage_a_wrong_token_and_a_withdrawal(sona, prolific):
    study = sona(token="mistyped")
    withdraw(student(101).participant)
    prolific.fail("WebstudyCredit", 503)
    grant_due_credits(), grant_due_credits()
    assert (prolific.count("Webstudy"), places(study)) == (1, [Place.APPROVE])  # It waits its turn.
    for _ in range(2):
        retry_credits(study), grant_due_credits()
    assert places(study) == [Place.REVIEW]
    assert Submission.objects.get().problem == "SONA refused: Invalid credit token (the token)."
    set_state(study, STATES["close"])
    with pytest.raises(Refusal, match="1 SONA credit"):
        erase_recruiter_ids(study)
    retry_credits(sona()), grant_due_credits()
    assert (prolific.credits, Submission.objects.get().external_id) == (["101"], "")
