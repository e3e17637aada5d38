"""What every recruiter must do. A new one needs a line in `SAMPLE_IDS`."""

import re
from html import escape
from typing import get_args

import pytest

from studyplatform.participation.models import Participant
from studyplatform.participation.recruiters import RECRUITERS
from studyplatform.studies.definition import RecruiterName
from tests.studyplatform.visitor import Visitor

SAMPLE_IDS = {"open": "", "prolific": "5f3a" * 6}
every_recruiter = pytest.mark.parametrize("name", RECRUITERS)


def link(name, recruiter_id=None):
    filled = re.sub(r"\{\{.*?\}\}", recruiter_id or SAMPLE_IDS[name], RECRUITERS[name].link_query)
    return f"/s/tiny/{filled}"


@pytest.fixture
def recruit(document, launch):
    def recruit(name):
        document["recruitment"]["recruiter"] = name
        launch()

    return recruit


def test_a_study_can_name_exactly_the_recruiters_that_exist():
    assert set(get_args(RecruiterName)) == set(RECRUITERS)


@every_recruiter
def test_its_link_leads_to_the_code_and_the_way_back(recruit, name):
    recruit(name)
    visitor = Visitor(link(name)).start().finish()
    return_url = RECRUITERS[name].return_url("DONE1")
    assert visitor.code == "DONE1"
    assert (f'href="{escape(return_url)}"' if return_url else "Copy this code") in visitor.html


@every_recruiter
def test_an_end_state_is_permanent(recruit, name):
    recruit(name)
    visitor = Visitor(link(name)).start().submit({"consent": 2})
    assert visitor.open(link(name)).code == "DECLINED2"
    assert Participant.objects.count() == 1


def test_a_prolific_id_resumes_its_run_on_another_device(recruit):
    recruit("prolific")
    waiting = Visitor(link("prolific"))
    first = Visitor(link("prolific")).start().submit({"consent": 1})
    assert Visitor(link("prolific", SAMPLE_IDS["prolific"].upper())).url == first.url
    assert waiting.start().url == first.url


def test_two_prolific_ids_in_one_browser_are_two_people(recruit):
    recruit("prolific")
    first = Visitor(link("prolific")).start()
    assert Visitor(link("prolific", "a" * 24), first.client).start().url != first.url


@pytest.mark.parametrize("query", ["", RECRUITERS["prolific"].link_query, "?PROLIFIC_PID=123"])
def test_a_link_without_a_prolific_id_is_turned_away(recruit, query):
    recruit("prolific")
    visitor = Visitor(f"/s/tiny/{query}")
    assert (visitor.response.status_code, visitor.hidden) == (400, {})
    assert "no Prolific ID" in visitor.html
