"""Test a newcomer's screen and video before they get a place. What is measured is not stored."""

from collections.abc import Mapping

from django.http import HttpRequest, HttpResponse

from studyplatform.participation.presenting import render_in
from studyplatform.studies.layout import Layout
from studyplatform.studies.outcomes import Outcome
from studyplatform.studies.recruiters import RECRUITERS

MAX_DIGITS = 6


def device_problems(layout: Layout, posted: Mapping[str, object]) -> list[str]:
    """For the participant, each requirement that their browser's report does not meet."""
    needs, words = layout.definition.recruitment, layout.words
    if not needs.checks_devices:
        return []
    width, height = (_pixels(posted.get(name)) for name in ("screen_width", "screen_height"))
    if width is None or height is None:
        return [words["device_no_script"]]
    problems = []
    if width < (needs.min_screen_width or 0):
        problems.append(words.fill("device_too_narrow", own=width, width=needs.min_screen_width))
    if height < (needs.min_screen_height or 0):
        problems.append(words.fill("device_too_low", own=height, height=needs.min_screen_height))
    if needs.needs_video and posted.get("video_played") != "1":
        problems.append(words["device_no_video"])
    return problems


def render_incompatible(
    request: HttpRequest, layout: Layout, problems: list[str], recruiter_id: str, **more: object
) -> HttpResponse:
    """The ending is not final: the same link can be opened again, on any device."""
    recruitment, outcome = layout.definition.recruitment, Outcome.INCOMPATIBLE_DEVICE
    context = {
        "heading": layout.words["incompatible_device_heading"],
        "problems": problems,
        "again_url": request.get_full_path(),
        "code": recruitment.codes[outcome],
        "recruiter": RECRUITERS[recruitment.recruiter].name,
        "return_url": recruitment.return_url(outcome, recruiter_id),
    }
    return render_in(request, layout, "incompatible", context | more)


def _pixels(posted: object) -> int | None:
    text = str(posted)
    return int(text) if text.isdecimal() and len(text) <= MAX_DIGITS else None
