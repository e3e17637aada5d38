"""A study's device requirements, and the check that comes before a place is taken."""

import io
import json

import pytest

from studyplatform.refusal import Refusal
from studyplatform.stimuli.models import StimulusSet
from studyplatform.studies.drafts import draft_definition, save_draft
from studyplatform.studies.publishing import digest_of, publish
from studyplatform.studies.yaml_format import parse_definition, to_yaml
from tests.released.files import RELEASES, entries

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
