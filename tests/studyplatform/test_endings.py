"""The last pages: which code they give, and where a wrong link leads."""

import pytest
from django.test import Client

from studyplatform.studies.publishing import STATES, publish, set_state
from tests.studyplatform.visitor import Visitor

PROLIFIC = f"/s/tiny/?PROLIFIC_PID={'a' * 24}"


@pytest.fixture
def correct(document, draft):
    def correct(code):
        document["recruitment"]["codes"]["completed"] = code
        publish(draft())

    return correct


def test_a_corrected_code_and_address_reach_those_under_way_and_done(document, study, correct):
    under_way, done = Visitor().start(), Visitor().start().finish()
    document["recruitment"]["return_urls"] = {"completed": "https://example.org/?c={code}"}
    correct("MENDED")
    assert (under_way.finish().code, done.open(done.url).code) == ("MENDED", "MENDED")
    assert 'href="https://example.org/?c=MENDED"' in under_way.html
    assert under_way.participant.version.number == 1


def test_another_recruiters_code_reaches_nobody_under_way(document, study, correct):
    under_way = Visitor().start()
    correct("MENDED")
    document["recruitment"]["recruiter"] = "prolific"
    correct("THEIRS")
    assert under_way.finish().code == "MENDED"


def test_a_pilot_gets_its_own_corrections_but_never_the_main_runs_code(study, correct):
    set_state(study, STATES["pilot"])
    early = Visitor().start()
    correct("MENDED")
    assert early.finish().code == "MENDED"
    Visitor().start()
    correct("MAIN")
    set_state(study, STATES["open"])
    assert early.open(early.url).code == "MENDED"
    assert Visitor().start().finish().code == "MAIN"
    set_state(study, STATES["pause"])
    assert early.open(early.url).code == "MENDED"


def test_a_translated_study_keeps_its_own_last_heading(document, launch):
    document["recruitment"]["recruiter"] = "prolific"
    document["words"] = {"finished_heading": "Danke"}
    launch()
    assert "<h1>Danke</h1>" in Visitor(PROLIFIC).start().finish().html


@pytest.mark.parametrize(
    "mistype",
    [lambda url: url[:9] + url[10:], lambda url: url[:-3], lambda url: url + ".", str.upper],
    ids=["token", "cut", "full stop", "capitals"],
)
def test_a_mistyped_withdrawal_link_is_explained_and_leads_to_their_own(study, mistype):
    visitor = Visitor().start()
    link = f"{visitor.url}withdraw/"
    response = visitor.client.get("/p/" + mistype(link)[3:])
    assert (response.status_code, "Nothing has been erased" in response.text) == (404, True)
    assert f'href="{link}"' in response.text


def test_a_wrong_link_gives_away_nobody_elses(study):
    visitor = Visitor().start()
    token = visitor.participant.token
    assert token not in Client().get(f"/p/{token[:-1]}/withdraw/").text
    assert token not in visitor.client.get(f"/p/{'0' * 32}/withdraw/").text  # A shared computer.
    assert visitor.client.get(f"/p/{token}/withdraw")["Location"] == f"/p/{token}/withdraw/"
