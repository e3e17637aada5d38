"""The warning that a study's text and its stimuli are of different tasks."""

import io
import json
import shutil

import pytest
from django.core.management import call_command

from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.stimuli.sets import combine_sets
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.drafts import save_draft
from studyplatform.studies.layout import Layout
from studyplatform.studies.starting import TEMPLATES, template_definition
from studyplatform.studies.task_mismatch import task_mismatches
from tests.studyplatform import sample

ACTER = "studies/acter-highway/study.yaml"
LANDER = {"task": "LunarLander-v3", "env_id": "LunarLander-v3"}
HIGHWAY = {"task": "highway", "env_id": "highway-fast-v0"}
"""As release 0.1.0 wrote it, with no description."""


@pytest.fixture
def made_on(db, stimulus_folder, tmp_path):
    """A stimulus set with this provenance, whose first clip is its own."""

    def made_on(provenance):
        number = len(list(tmp_path.iterdir()))
        folder = shutil.copytree(stimulus_folder, tmp_path / str(number))
        manifest = sample.manifest() | {"provenance": provenance}
        for role in manifest["scenarios"][0]["media"].values():
            sample.write_clip(folder / role["video"], shade=230 + 20 * number)
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return import_stimulus_set(folder, verify=False)

    return made_on


def warnings_on(document, stimulus_set, *scenarios):
    """With every item that has a scenario showing one of these, by turns."""
    names = scenarios or sample.SCENARIOS[:1]
    items = (item for phase in document["phases"] for item in phase["items"])
    for number, item in enumerate(item for item in items if item.get("scenario")):
        item["scenario"] = names[number % len(names)]
    return list(task_mismatches(Layout(StudyDefinition.model_validate(document), stimulus_set.pk)))


def template(name=ACTER):
    return template_definition(name).model_dump()


def test_the_acter_template_with_lander_clips_names_each_item_that_speaks_of_cars(made_on):
    [warning] = warnings_on(template(), made_on(LANDER))
    assert "speaks of cars on a road and a highway" in warning
    assert "the stimuli are of LunarLander-v3" in warning
    named = set(warning.rpartition(": ")[2].rstrip(".").split(", "))
    assert named >= {"the title", "consent", "the_task", "quiz_car", "attention_1", "ratings"}
    assert not named & {"training_01", "testing_01"}


def test_one_item_that_was_overlooked_in_rewording_is_found(made_on, document):
    sample.item_of(document, "test_1")["text"] = "Watch the **yellow**\ncar."
    [warning] = warnings_on(document, made_on(LANDER))
    assert warning.endswith("attach other stimuli: secret_test_1.")


def test_a_question_about_driving_is_no_sign_of_another_task(made_on, document):
    sample.item_of(document, "test_1")["text"] = "Do you drive a car?"
    assert warnings_on(document, made_on(LANDER)) == []


def test_words_that_a_tasks_own_description_uses_are_no_sign_of_another(made_on, document):
    for key in ("test_1", "test_2"):
        sample.item_of(document, key)["text"] = "The yellow car leaves its lane."
    own = {"task": "Rally-v0", "description": {"picture": "You see a yellow car from behind."}}
    assert warnings_on(document, made_on(own)) == []
    assert len(warnings_on(document, made_on({"task": "Rally-v0"}))) == 1


@pytest.mark.parametrize("provenance", [HIGHWAY, {}, {"task": ["odd"], "combined_from": [3]}])
def test_templates_are_silent_on_the_highway_and_on_stimuli_of_unknown_origin(made_on, provenance):
    stimulus_set = made_on(provenance)
    assert [w for name in TEMPLATES for w in warnings_on(template(name), stimulus_set)] == []


def test_of_a_combined_set_only_the_parts_that_are_shown_count(made_on):
    highway, lander, first = made_on(HIGHWAY), made_on(LANDER), sample.SCENARIOS[0]
    both, names = combine_sets(highway, lander.scenarios.filter(name=first), None)
    assert warnings_on(template(), both, first) == []
    assert "the stimuli are of LunarLander-v3." in warnings_on(template(), both, names[first])[0]
    [mixed] = warnings_on(template(), both, first, names[first])
    assert mixed.startswith("Some of the stimuli are of LunarLander-v3")


def test_the_command_publishes_and_prints_the_warning(made_on, document):
    document["title"] = "Why did the self-driving car crash?"
    study = save_draft(StudyDefinition.model_validate(document), made_on(LANDER))
    call_command("study", "publish", study.slug, stderr=(said := io.StringIO()))
    assert "Warning: The text speaks of cars on a road" in said.getvalue()
    assert study.latest_version().number == 1
