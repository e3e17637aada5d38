"""The page for a participant's link that is mistyped or cut short."""

from difflib import get_close_matches

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.views.defaults import page_not_found

from studyplatform.participation.finding import find_participant
from studyplatform.participation.models import Participant
from studyplatform.participation.presenting import notice
from studyplatform.studies.words import Words

LIKENESS = 0.8
MAX_COMPARED = 64


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The site's 404 page. Outside the participants' addresses it is Django's own."""
    if not request.path.startswith("/p/"):
        return page_not_found(request, exception)
    token, _, rest = request.path.removeprefix("/p/").partition("/")
    name, route = ("no_withdrawal", "withdrawal") if rest[:1].isalpha() else ("no_page", "run")
    participant = _meant(request, token[:MAX_COMPARED].lower())
    layout = participant.version.layout if participant else None
    words = layout.words if layout else Words()
    own = reverse(route, args=[participant.token]) if participant else ""
    response = notice(request, layout, words[f"{name}_heading"], words[name], 404, own_url=own)
    add_never_cache_headers(response)
    return response


def _meant(request: HttpRequest, token: str) -> Participant | None:
    """The run with this token or, if it is nearly the same, one that this browser began."""
    begun = [value for name, value in request.COOKIES.items() if name.startswith("run-")]
    candidates = filter(str.isalnum, [token, *get_close_matches(token, begun, 1, LIKENESS)])
    return next(filter(None, map(find_participant, candidates)), None)
