"""The flags for poor data, from the participant's pages to the monitor, the export and the plan."""

import csv
import json
from datetime import timedelta

import pytest
from django.db.models import F

import analysis
from studyplatform.participation.models import Event
from studyplatform.participation.simulation.respondent import Behaviour
from studyplatform.participation.simulation.runs import simulate_participant
from studyplatform.refusal import Refusal
from studyplatform.results.exporting import Contents, export_study
from studyplatform.studies.columns import FLAG_COLUMNS
from studyplatform.studies.starting import TEMPLATES, start_study, template_definition
from tests.studyplatform import sample
from tests.studyplatform.visitor import GOOD_ANSWERS, Visitor

NOTICE = "whether you paste text"
PASTED = {"kind": "paste", "detail": "20 characters"}
DRIVEN = {"kind": "automation", "detail": "webdriver"}


@pytest.fixture(autouse=True)
def _with_four_ratings_and_writing(document):
    statements = sample.item_of(document, "ratings")["statements"]
    statements += [{"key": "fun", "text": "Fun."}, {"key": "dull", "text": "Dull."}]
    sample.phase_of(document, "ratings")["items"].append(sample.item_examples()["free_text"])
    document["recruitment"]["record_quality_signs"] = True


def event(position, **more):
    return {"position": position, "uid": more["kind"], "page_ms": 1} | more


def take_part(*signs, ratings=(5, 4, 4, 1), slow_pages=10, has_script=True):
    visitor = Visitor().start().answer(GOOD_ANSWERS[:8])
    visitor.submit({f"rating-{n}": point for n, point in enumerate(ratings, start=1)})
    events = [event(10, **one) for one in [{"kind": "shown"}, *signs]] if has_script else []
    assert visitor.submit({"text": "Because.", "events": json.dumps(events)}).code == "DONE1"
    trials = visitor.participant.trials
    trials.update(shown_at=trials.last().responses.get().submitted_at + timedelta(hours=1))
    trials.filter(position__lte=slow_pages).update(shown_at=F("shown_at") - timedelta(hours=2))
    return visitor.participant.code


def table(study, folder, name="participants"):
    export_study(study, folder, Contents(include_simulated=True))
    with (folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def flags(study, folder):
    rows = table(study, folder)
    return {row["participant"]: "".join(row[n] or "-" for n in FLAG_COLUMNS) for row in rows}


def test_each_flag_is_raised_alike_in_the_export_and_the_monitor(study, tmp_path, admin_client):
    expected = {
        take_part(): "0000",
        take_part(slow_pages=5): "0000",
        take_part(slow_pages=4): "1000",
        take_part(ratings=(2, 2, 2, 2)): "0100",
        take_part(PASTED): "0010",
        take_part(PASTED | {"detail": "19 characters"}): "0000",
        take_part(DRIVEN | {"detail": "<b>"}): "0001",
        take_part(has_script=False): "00-1",
        Visitor().start().submit({"consent": 2}).participant.code: "----",
    }
    assert flags(study, tmp_path) == expected
    described = {row["column"]: row["description"] for row in table(study, tmp_path, "codebook")}
    assert all("excludes nobody" in described[name] for name in FLAG_COLUMNS)

    page = admin_client.get(f"/admin/studies/study/{study.pk}/monitor/")
    listed = {
        person.code: "".join("-" if why is None else str(int(bool(why))) for why in reasons)
        for person, reasons in page.context["flagged"]
    }
    assert listed == {code: own for code, own in expected.items() if "1" in own}
    totals = [(flag["raised"], flag["judged"]) for flag in page.context["flags"]]
    assert totals == [(1, 8), (1, 8), (1, 7), (2, 8)]
    assert "rushed 6 of 10 pages" in page.text
    assert "&lt;b&gt;" in page.text


@pytest.mark.parametrize(("rules", "excluded"), [([], 0), (FLAG_COLUMNS[1:], 2)])
def test_a_flag_excludes_only_if_the_plan_names_it(document, launch, tmp_path, rules, excluded):
    document["analysis"]["exclusions"] = [{"measure": name, "above": 0} for name in rules]
    study = launch()
    take_part(PASTED), take_part(DRIVEN), take_part(slow_pages=0), take_part(), take_part()
    export_study(study, tmp_path)
    flow = json.loads(analysis.analyze(tmp_path).to_json())["flow"]
    assert sum(sum(row["excluded"].values()) for row in flow) == excluded
    assert set(study.participants.values_list("status", flat=True)) == {"completed"}


def test_a_rehearsal_survives_a_plan_that_names_the_flags(document, launch, tmp_path):
    names = [name for name in FLAG_COLUMNS if name != "flag_straight_lining"]
    document["analysis"]["exclusions"] = [{"measure": name, "above": 0} for name in names]
    study = launch()
    for _ in range(4):
        simulate_participant(study, Behaviour(), seed=0)
    assert {own[0] + own[2:] for own in flags(study, tmp_path).values()} == {"---"}
    flow = json.loads(analysis.analyze(tmp_path).to_json())["flow"]
    assert sum(sum(row["excluded"].values()) for row in flow) == 0


@pytest.mark.parametrize(
    ("rule", "is_recorded", "message"),
    [
        ({"measure": "flag_automation", "above": 0}, False, "needs pasting and signs"),
        ({"measure": "flag_speeding", "above": 1}, True, "A flag is 1 or 0"),
        ({"measure": "flag_speeding", "equals": ["yes"]}, True, "A flag is 1 or 0"),
    ],
)
def test_a_rule_that_could_pick_nobody_is_refused(document, launch, rule, is_recorded, message):
    document["recruitment"]["record_quality_signs"] = is_recorded
    document["analysis"]["exclusions"] = [rule]
    with pytest.raises(Refusal, match=message):
        launch()


def test_the_consent_says_what_is_recorded_and_nothing_is_before_it(study, tmp_path):
    visitor = Visitor().start()
    assert (NOTICE in visitor.html, "data-signs" in visitor.html) == (True, False)
    visitor.submit({"consent": 1, "events": json.dumps([event(1, **DRIVEN)])})
    assert ("data-signs" in visitor.html, Event.objects.count()) == (True, 0)
    assert NOTICE in table(study, tmp_path, "consents")[0]["wording"]


def test_with_no_consent_page_the_first_page_says_it(document, launch):
    launch()
    assert NOTICE not in Visitor().html
    del document["phases"][0]
    launch()
    assert NOTICE in Visitor().html


def test_nothing_new_is_recorded_of_those_whose_version_did_not_say_so(document, launch, tmp_path):
    document["recruitment"]["record_quality_signs"] = False
    launch()
    visitor, code = Visitor().start(), take_part(PASTED, DRIVEN, ratings=(3, 3, 3, 3))
    document["recruitment"]["record_quality_signs"] = True
    study = launch()
    assert NOTICE not in visitor.open(visitor.url).html
    assert "data-signs" not in visitor.submit({"consent": 1}).html
    assert visitor.log(event(2, **DRIVEN)).status_code == 204
    assert list(Event.objects.values_list("kind", flat=True)) == ["shown"]
    assert flags(study, tmp_path)[code] == "01--"


def test_a_new_study_records_the_signs_and_a_copy_does_as_its_source(document, draft, admin_user):
    document["recruitment"]["record_quality_signs"] = False
    assert start_study("new", "New", None, admin_user).record_quality_signs
    assert not start_study("copy", "Copy", draft(), admin_user).record_quality_signs


@pytest.mark.parametrize("name", [name for name in TEMPLATES if name.startswith("studies/")])
def test_the_example_studies_record_the_signs(name):
    assert template_definition(name).recruitment.record_quality_signs
