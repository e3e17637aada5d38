import io
import re
import zipfile
from datetime import timedelta

import pytest
from django.apps import apps
from django.core import serializers
from django.db.models import F

from studyplatform.jobs.models import Job
from studyplatform.participation.erasure import delete_rehearsal, erase_recruiter_ids
from studyplatform.participation.models import Cohort, Event, RecruiterId, Response
from studyplatform.refusal import Refusal
from studyplatform.results.reporting import request_report
from studyplatform.studies.publishing import STATES, set_state
from tests.studyplatform.exports import exported
from tests.studyplatform.researchers import work_off
from tests.studyplatform.sample import item_of
from tests.studyplatform.visitor import GOOD_ANSWERS, Visitor

PID, OTHER, SUBMISSION = "ab" * 12, "cd" * 12, "ef" * 12


def arrive(pid=PID):
    return Visitor(f"/s/tiny/?PROLIFIC_PID={pid}&SESSION_ID={SUBMISSION * (pid == PID)}")


def withdraw(visitor):
    link = re.search(r'href="([^"]+/withdraw/)"', visitor.html)[1]
    return Visitor(link).submit()


def everything_stored():
    models = apps.get_app_config("participation").get_models()
    return "".join(serializers.serialize("json", model.objects.all()) for model in models)


@pytest.fixture
def study(document, launch):
    document["recruitment"]["recruiter"] = "prolific"
    return launch()


@pytest.mark.parametrize(("pages", "code"), [(5, "DECLINED2"), (9, "DONE1")])
def test_withdrawing_by_the_link_erases_all_but_the_fact(study, pages, code):
    staying = arrive(OTHER).start().finish()
    visitor = arrive().start().answer(GOOD_ANSWERS[:pages])
    visitor.log({"position": 1, "uid": "a", "kind": "shown", "page_ms": 1})
    assert [part in everything_stored() for part in (PID, SUBMISSION)] == [True, True]
    Visitor(f"{visitor.url}withdraw/")
    assert Response.objects.count() == 9 + pages  # Looking at the page erases nothing.

    assert withdraw(visitor).code == code
    assert [part in everything_stored() for part in (PID, SUBMISSION)] == [False, False]
    assert (Response.objects.count(), Event.objects.count()) == (9, 0)
    tables = exported(study, include_ids=True)
    row = {name: value for name, value in tables["participants"][1].items() if value}
    assert set(row) == {"participant", "condition", "status", "simulated", "pilot", "version"}
    assert row["status"] == "withdrawn"
    assert [one["participant"] for one in tables["consents"]] == [staying.participant.code]


def test_nothing_is_stored_after_a_withdrawal_and_the_id_cannot_start_again(study):
    visitor = arrive().start()
    withdraw(visitor)
    assert (
        visitor.log({"position": 1, "uid": "a", "kind": "shown", "page_ms": 1}).status_code == 204
    )
    assert "You have withdrawn" in visitor.submit({"consent": 1}).html
    assert "You have withdrawn" in arrive().html
    assert visitor.client.get(f"{visitor.url}1/clip.mp4").status_code == 404
    assert (Response.objects.count(), Event.objects.count(), study.participants.count()) == (
        0,
        0,
        1,
    )


def test_stored_exports_that_hold_the_answers_go_too(study, django_capture_on_commit_callbacks):
    def export():
        report = request_report(study, None, "export")
        work_off(report.job)
        return report.folder / "export.zip"

    earlier, visitor, later = export(), arrive().start().finish(), export()
    assert later.exists()
    with django_capture_on_commit_callbacks(execute=True):
        withdraw(visitor)
    assert (earlier.exists(), later.exists()) == (True, False)
    assert "a participant's data was erased" in Job.objects.first().message


def test_a_researcher_erases_one_person_only_by_typing_their_reference(study, admin_client):
    person, _ = (arrive(pid).start().finish().participant for pid in (PID, OTHER))
    page = f"/admin/participation/participant/{person.pk}/change/"
    admin_client.post(page, {"reference": "yes"})
    assert Response.objects.count() == 18
    assert "Withdrawn" in admin_client.post(page, {"reference": person.code}, follow=True).text
    assert Response.objects.count() == 9


def test_all_ids_can_be_erased_once_the_study_is_closed(study, admin_client):
    visitor = arrive().start().finish()
    with pytest.raises(Refusal, match="Close the study first"):
        erase_recruiter_ids(study)
    set_state(study, STATES["close"])
    sure = {"is_sure": "on"}
    unpaid = [("", sure, 1), ("timed out", sure, 1)]
    for status, posted, left in (*unpaid, ("approved", {}, 1), ("approved", sure, 0)):
        study.submissions.update(status=status)
        admin_client.post(f"/admin/studies/study/{study.pk}/pay/", {"erase_ids": ""} | posted)
        assert RecruiterId.objects.count() == left
    assert (visitor.open(visitor.url).code, Response.objects.count()) == ("DONE1", 9)


def test_the_ids_stay_while_someone_can_still_earn_their_pay(study):
    arrive().start()
    set_state(study, STATES["close"])
    with pytest.raises(Refusal, match=r"still taking part \(1\)"):
        erase_recruiter_ids(study)
    study.participants.update(last_seen_at=F("last_seen_at") - timedelta(minutes=31))
    assert erase_recruiter_ids(study) == 1


@pytest.mark.parametrize("ticked", [{}, {"include_ids": "on"}])
def test_admin_exports_the_ids_only_on_request(study, admin_client, ticked):
    arrive().start().finish()
    posted = {"export": ""} | ticked
    download = admin_client.post(f"/admin/studies/study/{study.pk}/results/", posted).getvalue()
    table = zipfile.ZipFile(io.BytesIO(download)).read("participants.csv").decode()
    assert (PID in table) == bool(ticked)


def test_consent_is_kept_with_its_time_and_the_wording_that_each_person_saw(document, launch):
    launch()
    Visitor().start().submit({"consent": 1})
    item_of(document, "consent")["text"] = "New terms."
    study = launch()
    Visitor().start().submit({"consent": 2})
    rows = exported(study)["consents"]
    assert [(row["decision"], row["wording"]) for row in rows] == [
        ("agreed", "The terms.\n\nDo you agree to take part?\n\nYes, I agree to take part"),
        ("declined", "New terms.\n\nDo you agree to take part?\n\nNo, I do not agree"),
    ]
    assert (
        rows[0]["submitted_at"][:19]
        == Response.objects.earliest("id").submitted_at.isoformat()[:19]
    )


@pytest.fixture
def stored(study):
    """Has a worker make a file, and gives its folder."""
    return lambda kind, **own: work_off(request_report(study, None, kind, **own).job).report.folder


def test_deleting_the_pilot_takes_its_stored_exports_along(
    study, stored, django_capture_on_commit_callbacks
):
    arrive(OTHER).start()
    set_state(study, STATES["pilot"])
    arrive().start()
    main, pilot = (stored("export", pilot=is_pilot) for is_pilot in (False, True))
    with django_capture_on_commit_callbacks(execute=True):
        assert delete_rehearsal(study, Cohort.PILOT) == 1
    assert (main.exists(), pilot.exists()) == (True, False)


def test_erasing_the_ids_takes_the_stored_exports_that_list_them(
    study, stored, django_capture_on_commit_callbacks
):
    arrive().start().finish()
    set_state(study, STATES["close"])
    without, listing = (stored("export", include_ids=has_ids) for has_ids in (False, True))
    with django_capture_on_commit_callbacks(execute=True):
        erase_recruiter_ids(study)
    assert (without.exists(), listing.exists()) == (True, False)


def test_a_report_that_is_being_written_during_a_withdrawal_is_not_left_behind(
    study, stored, django_capture_on_commit_callbacks, monkeypatch
):
    visitor = arrive().start().finish()

    def analyze_meanwhile(export, out):
        with django_capture_on_commit_callbacks(execute=True):
            withdraw(visitor)
        out.mkdir(parents=True)
        for name in ("report.html", "results.json"):
            (out / name).write_text("What had been read by then.")

    monkeypatch.setattr("analysis.analyze", analyze_meanwhile)
    assert not stored("report").exists()
