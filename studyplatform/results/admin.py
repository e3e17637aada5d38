"""A study's results page: who has taken part, the export, and the reports."""

import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from csp.decorators import csp
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path

from studyplatform.accounts.models import Researcher
from studyplatform.jobs.models import Job
from studyplatform.jobs.worker import is_any_worker_alive
from studyplatform.readonly import ReadOnly
from studyplatform.refusal import Refusal
from studyplatform.results.exporting import export_study
from studyplatform.results.models import Report, StudyResults
from studyplatform.results.overview import STATUSES, overview
from studyplatform.results.reporting import request_report
from studyplatform.studies.models import Study

REPORTS_SHOWN = 20
REPORT_POLICY = {"default-src": ["'none'"], "style-src": ["'unsafe-inline'"], "img-src": ["data:"]}


@admin.register(StudyResults)
class ResultsAdmin(ReadOnly, admin.ModelAdmin[StudyResults]):
    list_display = ["title", "slug", "state"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(csp(REPORT_POLICY)(self.report_view))
        return [
            path("reports/<int:pk>/<str:name>", view, name="results_report"),
            *super().get_urls(),
        ]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        self._require_permission(request)
        study = self.get_object(request, object_id)
        if study is None:
            raise Http404
        if request.method != "POST":
            return self._page(request, study)
        include_simulated = "include_simulated" in request.POST
        try:
            if "export" in request.POST:
                return _zipped_export(study, include_simulated)
            by = cast(Researcher, request.user)
            request_report(study, by, include_simulated=include_simulated)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect(request.path)

    def report_view(self, request: HttpRequest, pk: int, name: str) -> FileResponse:
        self._require_permission(request)
        report = get_object_or_404(Report, pk=pk, job__state=Job.State.SUCCEEDED)
        if name not in ("report.html", "results.json"):
            raise Http404
        file = (report.folder / name).open("rb")
        return FileResponse(file, as_attachment="download" in request.GET)

    def _page(self, request: HttpRequest, study: Study) -> HttpResponse:
        reports = study.reports.select_related("job")[:REPORTS_SHOWN]
        is_waiting = any(report.job.is_unfinished for report in reports)
        context = {
            **self.admin_site.each_context(request),
            "title": f"Results: {study.title}",
            "study": study,
            "statuses": [status.replace("_", " ") for status in STATUSES],
            "rows": overview(study),
            "reports": reports,
            "is_waiting": is_waiting,
            "has_no_worker": is_waiting and not is_any_worker_alive(),
        }
        return render(request, "results/study.html", context)

    def _require_permission(self, request: HttpRequest) -> None:
        if not self.has_view_permission(request):
            raise PermissionDenied


def _zipped_export(study: Study, include_simulated: bool) -> FileResponse:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "export"
        export_study(study, folder, include_simulated=include_simulated)
        content = Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
    return FileResponse(BytesIO(content), as_attachment=True, filename=f"{study.slug}-export.zip")
