from typing import Any

from django.db import migrations


def record_earlier_submissions(apps: Any, schema_editor: Any) -> None:
    """SONA's finishers were given its own link, so the server must not credit them now."""
    alias = schema_editor.connection.alias
    submission = apps.get_model("recruiting", "Submission")
    ids = apps.get_model("participation", "RecruiterId").objects.using(alias)
    rows = []
    for own in ids.select_related("participant").order_by("participant_id"):
        had_link = own.recruiter == "sona" and own.participant.outcome == "completed"
        rows.append(
            submission(
                study_id=own.study_id,
                recruiter=own.recruiter,
                person=own.value,
                external_id=own.submission.lower() if own.recruiter == "prolific" else own.submission,
                pilot=own.participant.pilot,
                reception="took_part",
                decision="nothing_owed" if had_link else "",
                decided_on=own.participant.outcome,
                problem="They were given SONA's own link for their credit." if had_link else "",
            )
        )
    submission.objects.using(alias).bulk_create(rows, batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("recruiting", "0001_initial"), ("participation", "0004_ids_by_value")]
    operations = [migrations.RunPython(record_earlier_submissions, migrations.RunPython.noop)]
