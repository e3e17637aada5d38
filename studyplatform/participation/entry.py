"""The study's link: the first page, and the button that starts a run."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from studyplatform.participation.assignment import NoPlace, conditions_in_need, enrol, find_run
from studyplatform.participation.models import Participant
from studyplatform.participation.recruiters import RECRUITERS
from studyplatform.participation.recruiters.protocol import MissingId
from studyplatform.participation.tickets import Ticket, read_ticket
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.models import Study

COOKIE_S = 90 * 24 * 3600


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    study = Study.objects.filter(slug=slug).first()
    version = study.latest_version() if study else None
    if study is None or version is None:
        return notice(request, "There is no study here", "Please check the link.", status=404)
    try:
        return _enter(request, study, version.definition)
    except MissingId as problem:
        return notice(request, "This link is incomplete", str(problem), status=400)
    except NoPlace as problem:
        return notice(request, version.definition.title, f"{problem} Thank you for your interest.")


def notice(
    request: HttpRequest, heading: str, text: str, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"heading": heading, "text": text}
    return render(request, "participation/notice.html", context, status=status)


def _enter(request: HttpRequest, study: Study, definition: StudyDefinition) -> HttpResponse:
    ticket = read_ticket(request.POST.get("ticket", ""), study.pk)
    if ticket and ticket.simulated:
        return redirect("run", enrol(study, ticket).token)

    recruiter_id = RECRUITERS[definition.recruitment.recruiter].identify(request.GET)
    known = find_run(study, recruiter_id) if recruiter_id else _run_of_browser(request, study)
    if known:
        return redirect("run", known.token)
    if ticket is None:
        conditions_in_need(study, definition, simulated=False)
        context = {"definition": definition, "ticket": Ticket(study.pk).signed()}
        return render(request, "participation/entry.html", context)

    token = enrol(study, ticket, recruiter_id).token
    response = redirect("run", token)
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(
        _cookie(study), token, COOKIE_S, httponly=True, secure=secure, samesite="Lax"
    )
    return response


def _run_of_browser(request: HttpRequest, study: Study) -> Participant | None:
    if "new" in request.GET:  # The next person at a shared computer.
        return None
    return study.participants.filter(token=request.COOKIES.get(_cookie(study), "")).first()


def _cookie(study: Study) -> str:
    return f"run-{study.pk}"
