"""The report as a job, because the web process never loads the statistics libraries."""

from django.db import transaction

from studyplatform.accounts.models import Researcher
from studyplatform.jobs.lease import Lease
from studyplatform.jobs.models import Job
from studyplatform.jobs.queueing import start_job
from studyplatform.refusal import Refusal
from studyplatform.results.exporting import export_study
from studyplatform.results.models import Report
from studyplatform.studies.models import Study


@transaction.atomic
def request_report(study: Study, by: Researcher | None, *, include_simulated: bool) -> Report:
    job = start_job("report", f"Report on {study.slug}", {}, by)
    return Report.objects.create(study=study, job=job, includes_simulated=include_simulated)


def make_report(job: Job, lease: Lease) -> None:
    import analysis

    report = job.report
    lease.report(0.1, "Exporting the data")
    export_study(
        report.study, report.folder / "export", include_simulated=report.includes_simulated
    )
    lease.report(0.5, "Analysing")
    try:
        analysis.analyze(report.folder / "export", report.folder)
    except analysis.AnalysisError as error:
        raise Refusal(str(error)) from error
