"""A study's device requirements, and the check that comes before a place is taken."""

import io
import json

import pytest

from studyplatform.participation.simulation.respondent import Behaviour
from studyplatform.participation.simulation.runs import simulate_participant
from studyplatform.refusal import Refusal
from studyplatform.stimuli.models import StimulusSet
from studyplatform.studies.drafts import draft_definition, save_draft
from studyplatform.studies.publishing import digest_of, publish
from studyplatform.studies.yaml_format import parse_definition, to_yaml
from tests.released.files import RELEASES, entries
from tests.studyplatform.visitor import Visitor

LINK = f"/s/tiny/?PROLIFIC_PID={'a' * 24}"
JUST_ENOUGH = {"screen_width": 1000, "screen_height": 600, "video_played": 1}
NEEDS = {"min_screen_width": 1000, "min_screen_height": 600, "needs_video": True}


def test_requirements_and_their_code_survive_export_and_import(document, draft):
    document["recruitment"] |= NEEDS
    document["recruitment"]["codes"]["incompatible_device"] = "DEVICE5"
    definition = parse_definition(io.BytesIO(to_yaml(draft_definition(draft())).encode()), "")
    recruitment = publish(save_draft(definition, replace=True)).definition.recruitment
    assert recruitment.model_dump(include=set(NEEDS)) == NEEDS
    assert recruitment.codes["incompatible_device"] == "DEVICE5"


def test_the_code_must_differ_from_the_others(document, draft):
    document["recruitment"]["needs_video"] = True
    document["recruitment"]["codes"]["incompatible_device"] = "DONE1"
    with pytest.raises(Refusal, match="Two outcomes have the same code"):
        publish(draft())


def test_a_released_study_keeps_its_hash_as_a_draft(db):
    folder = RELEASES[0] / "studies/between"
    stored = parse_definition(io.BytesIO((folder / "study.yaml").read_bytes()), "")
    [version] = json.loads(entries(folder / "export.zip")["export.json"])["versions"]
    StimulusSet.objects.create(title="A stand-in", digest=stored.stimulus_set)
    assert digest_of(draft_definition(save_draft(stored))) == version["digest"]


@pytest.fixture
def demanding(document, launch):
    document["recruitment"] |= NEEDS | {"recruiter": "prolific"}
    document["recruitment"]["codes"]["incompatible_device"] = "DEVICE5"
    return launch()


@pytest.mark.parametrize(
    ("report", "told"),
    [
        ({"screen_width": 999}, "is 999 pixels wide, and the study needs 1000"),
        ({"screen_height": 599}, "is 599 pixels high, and the study needs 600"),
        ({"video_played": 0}, "The test clip did not play"),
        ({"screen_width": ""}, "JavaScript is turned off"),
        ({"screen_width": "9" * 5000}, "could not be checked"),
    ],
    ids=["narrow", "low", "video", "script", "nonsense"],
)
def test_a_device_that_falls_short_takes_no_place_and_another_may(demanding, report, told):
    visitor = Visitor(LINK).submit(JUST_ENOUGH | report)
    assert (visitor.code, demanding.participants.count()) == ("DEVICE5", 0)
    for text in (told, "Please return the study on Prolific", "complete?cc=DEVICE5"):
        assert text in visitor.html
    assert Visitor(LINK).submit(JUST_ENOUGH).finish().code == "DONE1"


def test_someone_under_way_and_the_simulated_are_not_checked(demanding):
    Visitor(LINK).submit(JUST_ENOUGH)
    assert "Page 1 of 9" in Visitor(LINK).html
    assert simulate_participant(demanding, Behaviour(), seed=0).has_ended


def test_the_ending_can_be_previewed(demanding, admin_client):
    url = f"/admin/studies/study/{demanding.pk}/preview/?page=end.incompatible_device"
    assert "DEVICE5" in admin_client.get(url).text
