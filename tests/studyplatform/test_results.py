"""From a study's plan and its participants to the preregistration, power, report and package."""

import io
import json
import zipfile

import pytest
from django.core.management import CommandError, call_command

from analysis import analyze
from studyplatform.accounts.models import Researcher
from studyplatform.jobs.lease import Lease
from studyplatform.jobs.models import Job
from studyplatform.jobs.running import run_job
from studyplatform.participation.models import Participant
from studyplatform.results.exporting import Contents, export_study
from studyplatform.results.models import DroppedItem
from studyplatform.studies.models import Study
from tests.studyplatform.sample import ARMS, CODES, item_of, phase_of
from tests.studyplatform.visitor import FIX, GOOD_ANSWERS, RATINGS, RIGHT, Visitor

MISS = {"step": 1, "action": 2, "confidence": 5}


def take_part(count):
    """Each gets the first test item right and the second wrong, and is surer of the second."""
    for _ in range(count):
        Visitor().start().answer([*GOOD_ANSWERS[:4], FIX, RIGHT, MISS, RIGHT, RATINGS])


@pytest.fixture
def results(tmp_path):
    def results(study, **contents):
        export_study(study, tmp_path / "export", Contents(**contents))
        return analyze(tmp_path / "export")

    return results


def page_of(study, name="results"):
    return f"/admin/studies/study/{study.pk}/{name}/"


def work():
    job = Job.objects.get(state="queued")
    lease = Lease(job.pk, job.attempt)
    lease.claim()
    run_job(lease)
    return Job.objects.get(pk=job.pk)


def test_an_export_knows_its_baselines_items_calibration_and_demographics(
    document, launch, results
):
    document["analysis"]["demographics"] = ["secret_quiz", "secret_clear"]
    study = launch()
    take_part(4)
    found = results(study)
    assert {(test.measure, test.against): test.baseline for test in found.baselines} == {
        ("identification_accuracy", "chance"): 1 / 3,
        ("identification_accuracy", "best_constant"): 1,
        ("correction_accuracy", "chance"): 2 / 9,
        ("correction_accuracy", "best_constant"): 1,
    }
    assert [(item.accuracy, item.commonest_error) for item in found.items] == [
        (1, None), (0, "1"), (1, None), (0, "1, secret_stop"),
    ]  # fmt: skip
    group = found.calibrations[0].groups[0]
    assert (group.overconfidence.mean, group.discrimination.mean) == (0.375, 0)
    quiz, rating = found.demographics
    assert quiz.counts == {"Wrong": [0, 0, 0], "Right": [2, 2, 4]}
    assert rating.counts["Disagree"] == [2, 2, 4]


def test_an_item_is_dropped_on_the_record_and_can_be_restored(
    document, launch, admin_client, results
):
    scored = {"measure": "correction_accuracy", "groups": list(ARMS), "family": "scores"}
    document["analysis"]["hypotheses"].append(scored)
    study = launch()
    take_part(2)

    def post(**data):
        return admin_client.post(page_of(study), data, follow=True).content.decode()

    assert "Give a reason" in post(drop="", item="secret_test_2", reason=" ")
    post(drop="", item="secret_test_2", reason="The clip was cut.")
    assert "is the last item" in post(drop="", item="secret_test_1", reason="Also.")
    found = results(study)
    assert [(test.planned, test.medians) for test in found.tests] == [
        (True, (5, 5)),
        (False, (1, 1)),
    ]
    assert found.variants[0].tests[1].medians == (0.5, 0.5)
    assert {d.mean for d in found.descriptives if d.measure == "answer_confidence"} == {4}
    assert found.deviations[0].endswith("Reason given: The clip was cut.")
    post(restore="secret_test_2")
    assert results(study).deviations == []


def test_only_a_studys_team_drops_its_items(client, study):
    viewer = Researcher.objects.create(username="viewer", is_staff=True)
    client.force_login(viewer)
    response = client.post(page_of(study), {"drop": "", "item": "secret_test_1", "reason": "x"})
    assert (response.status_code, DroppedItem.objects.count()) == (404, 0)


def test_a_plan_changed_after_the_first_participants_does_not_count(
    study, document, launch, results
):
    take_part(2)
    document["analysis"]["hypotheses"][0]["alternative"] = "less"
    launch()
    take_part(2)
    pooled, without_pilot = results(study), results(study, from_version=2)
    assert [(t.alternative, t.planned) for t in pooled.tests] == [
        ("two-sided", True),
        ("less", False),
    ]
    assert "plan was changed after participants had taken version 1" in " ".join(pooled.notices)
    assert [(t.alternative, t.planned, t.n) for t in without_pilot.tests] == [
        ("less", True, (1, 1))
    ]
    notices = [notice for notice in without_pilot.notices if not notice.startswith("The test")]
    assert notices == ["Left out for taking a pilot or another version: 2."]


def test_the_preregistration_speaks_of_the_frozen_plan(document, launch, draft, admin_client):
    item_of(document, "ratings")["statements"][0]["text"] = "It was <b>*useful*</b>."
    study = launch()
    document["analysis"]["hypotheses"][0]["alternative"] = "greater"
    draft()
    frozen = call_command("study", "preregistration", "tiny", "--version", "1")
    assert "H1. Secret useful differs between Secret A and Secret B. (Mann-Whitney" in frozen
    assert study.latest_version().digest in frozen
    assert r"It was \<b\>\*useful\*\</b\>." in frozen
    page = admin_client.get(f"/admin/studies/study/{study.pk}/preregistration/").content.decode()
    assert "is higher in Secret A than in Secret B" in page
    assert "the draft, which is not frozen" in page
    assert "<b>" not in page


def test_the_power_page_simulates_the_plan_as_the_command_does(study, admin_client):
    admin_client.post(page_of(study, "power"), {"effect": 0.2, "n": 60, "target": 0.9})
    assert work().state == "succeeded"
    shown = admin_client.get(page_of(study, "power")).context["power"]
    options = ("--effect", "0.2", "--n", "60", "--power", "0.9", "--json")
    assert shown == json.loads(call_command("power", "tiny", *options))
    alone = json.loads(call_command("power", *options))["hypotheses"][0]["alone"]
    assert shown["hypotheses"][0]["alone"] == alone
    assert f"{alone['needed']} a group" in admin_client.get(page_of(study, "power")).text

    admin_client.post(page_of(study, "power"), {"effect": 0.2, "target": 0.9, "shares": "1 2"})
    assert work().message.endswith("must add up to 1 or to 100.")


def test_the_power_page_says_whom_its_numbers_count(document, launch, admin_client):
    def asked():
        field = admin_client.get(page_of(launch(), "power")).context["form"]["n"]
        return field.label, field.value()

    for condition, quota in zip(document["conditions"], (40, 20), strict=True):
        condition["quota"] = quota
    assert asked() == ("Participants (in the smallest group)", 20)
    document["conditions"] = [condition | {"quota": None} for condition in document["conditions"]]
    document |= {"design": "within", "quota_per_order": 15}
    phase_of(document, "ratings")["repeat"] = "same"
    assert asked() == ("Participants (in all)", 30)


def test_a_large_export_is_made_by_a_worker(study, admin_client, monkeypatch):
    monkeypatch.setattr("studyplatform.results.admin.results.MAX_PAGES_AT_ONCE", 5)
    code = Visitor().start().participant.code
    assert (
        b"This export is large"
        in admin_client.post(page_of(study), {"export": ""}, follow=True).content
    )
    link = f"/reports/{work().report.pk}/export.zip?download"
    assert link in admin_client.get(page_of(study)).content.decode()
    download = admin_client.get(f"/admin/studies/study/{study.pk}{link}").getvalue()
    assert code in zipfile.ZipFile(io.BytesIO(download)).read("long.csv").decode()


def test_a_package_is_anonymous_remakes_its_report_and_runs_again(
    document, launch, admin_client, tmp_path
):
    document["recruitment"]["recruiter"] = "prolific"
    study, ids = launch(), ["5f3a" * 6, "6a4b" * 6]
    for prolific_id in ids:
        Visitor(f"/s/tiny/?PROLIFIC_PID={prolific_id}").start().finish()
    admin_client.post(page_of(study), {"replication": ""})
    folder = tmp_path / "package"
    zipfile.ZipFile(work().report.folder / "replication.zip").extractall(folder)

    everything = "".join(
        path.read_text("latin-1") for path in folder.rglob("*.*") if path.is_file()
    )
    secrets = [*ids, *CODES.values()]
    for person in Participant.objects.all():
        secrets += [
            person.code,
            person.token,
            person.finished_at.isoformat(timespec="milliseconds"),
        ]
    assert [secret for secret in secrets if secret in everything] == []
    assert analyze(folder / "data").to_json() == (folder / "report/results.json").read_text()

    *_, definition, _, stimuli = (folder / "README.md").read_text().split()
    (folder / definition).write_text((folder / definition).read_text().replace("tiny", "again"))
    call_command("study", "import", str(folder / definition), "--stimuli", str(folder / stimuli))
    call_command("study", "publish", "again")
    kept = ("scenario__name", "scenario__answer_key", "role", "video", "poster", "text", "marks_ms")
    first, second = (
        [list(s.stimuli.values_list(*kept)) for s in each.stimulus_set.scenarios.all()]
        for each in Study.objects.all()
    )
    assert first == second
    with pytest.raises(CommandError, match="is not empty"):
        call_command("export", "tiny", "--replication", "--out", str(folder))


def test_analyze_takes_scales_rules_and_reading_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("analysis.report.page.report_files", lambda results: {})
    (tmp_path / "a.csv").write_text("q1,q2,time\n5,1,90\n4,2,80\n1,5,3\n")
    (tmp_path / "b.csv").write_text("q1,q2,time\n1,5,70\n2,9,60\n")
    line = "a.csv b.csv --scale trust q1 q2 --reverse q2 --range 1 5 --missing 9 --exclude time<10"
    call_command("analyze", *line.split(), "--out", "out")
    (test,) = json.loads((tmp_path / "out/results.json").read_text())["tests"]
    assert (test["groups"], test["n"], test["medians"]) == (["a", "b"], [2, 1], [4.5, 1])
