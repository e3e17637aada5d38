"""What people see when a form lacks its cookie, or the database, the disk or a plug-in fails."""

import errno
import logging
from contextlib import suppress

from django.db import DataError, Error, IntegrityError, ProgrammingError
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django.views.csrf import csrf_failure as django_csrf_failure

from studyplatform.participation.presenting import notice
from studyplatform.studies.layout import Layout
from studyplatform.studies.models import UnreadableVersion, Version
from studyplatform.studies.words import Words

RETRY_S = 5
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
OUR_FAULTS = (DataError, IntegrityError, ProgrammingError)
FOR_RESEARCHERS = "The database cannot be used, or the disk is full. The server's log says which.\n"
logger = logging.getLogger(__name__)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    if not _is_participants(request):
        return django_csrf_failure(request, reason)
    layout = _layout_at(request)
    words = layout.words if layout else Words()
    heading, text, retry = words["not_sent_heading"], words["not_sent"], request.get_full_path()
    return notice(request, layout, heading, text, 403, retry=retry)


class Outages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not _is_outage(error):
            return None
        logger.error("A request failed: %s", " ".join(str(error).split()))
        if _is_participants(request):
            response = _waiting_page(request)
        else:
            text = f"{error}\n" if isinstance(error, UnreadableVersion) else FOR_RESEARCHERS
            response = HttpResponse(text, "text/plain; charset=utf-8", status=503)
        response["Retry-After"] = RETRY_S
        response._has_been_logged = True  # type: ignore[attr-defined]  # Or its path would be.
        add_never_cache_headers(response)
        return response


def _is_outage(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in NO_ROOM
    return isinstance(error, Error | UnreadableVersion) and not isinstance(error, OUR_FAULTS)


def _waiting_page(request: HttpRequest) -> HttpResponse:
    """In the study's own words, if the database can still be read."""
    layout = None
    with suppress(Error):
        layout = _layout_at(request)
    words = layout.words if layout else Words()
    response = notice(request, layout, words["outage_heading"], words["outage"], 503)
    response["Refresh"] = RETRY_S
    return response


def _is_participants(request: HttpRequest) -> bool:
    return request.path.startswith(("/s/", "/p/"))


def _layout_at(request: HttpRequest) -> Layout | None:
    """Of the study or the run that a participant's address names."""
    names = request.resolver_match.kwargs if request.resolver_match else {}
    whose = (
        {"study__slug": names["slug"]}
        if "slug" in names
        else {"participants__token": names["token"]}
    )
    version = Version.objects.filter(**whose).defer("document").last()
    try:
        return version.layout if version else None
    except UnreadableVersion:
        return None
