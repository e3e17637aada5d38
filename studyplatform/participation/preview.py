"""Any page of a study's draft, in any condition, as a participant gets it. Nothing is stored."""

from dataclasses import replace
from random import Random
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from studyplatform.participation.assignment import draw_order
from studyplatform.participation.devices import device_problems, render_incompatible
from studyplatform.participation.pages import make_page
from studyplatform.participation.presenting import (
    Place,
    notice,
    render_end,
    render_feedback,
    render_in,
    render_page,
)
from studyplatform.refusal import Refusal
from studyplatform.stimuli.models import Stimulus
from studyplatform.studies.drafts import rough_draft
from studyplatform.studies.item_checks import slot_problems
from studyplatform.studies.layout import Layout, Slot
from studyplatform.studies.models import Study
from studyplatform.studies.outcomes import Outcome

FIRST = "start.page"
"""Beside the items' keys, which have no point in them. The last pages are `end.OUTCOME`."""
END = "end."
MADE_UP_ID = "000000"


def preview(request: HttpRequest, study: Study) -> HttpResponse:
    layout = rough_draft(study)
    if not layout.arms:
        raise Refusal("There is nothing to preview yet. Add a condition first.")
    arm = request.GET.get("condition") or next(iter(layout.arms))
    if arm not in layout.arms:
        raise Http404
    slots = {slot.key: slot for slot in layout.run(arm)}
    codes = layout.definition.recruitment.codes
    names = [FIRST, *slots, *(END + outcome for outcome in Outcome if outcome in codes)]
    name = _page_name(request.GET.get("page", FIRST), names, layout, arm)
    following = names[min(names.index(name) + 1, len(slots) + 1)]
    bar = {
        "study": study,
        "arms": layout.arms.values(),
        "arm": arm,
        "names": names,
        "name": name,
        "following": following,
    }
    if name in slots:
        return _item_page(request, layout, slots, bar)
    if request.method == "POST":
        return _go_to(request, arm, following)
    if name == FIRST:
        return render_in(request, layout, "entry", {"preview": bar})
    outcome = Outcome(name.removeprefix(END))
    if outcome is Outcome.INCOMPATIBLE_DEVICE:
        problems = device_problems(layout, {"screen_width": 0, "screen_height": 0})
        return render_incompatible(request, layout, problems, MADE_UP_ID, preview=bar)
    return render_end(request, layout, arm, outcome, MADE_UP_ID, reference="P…", preview=bar)


def _page_name(asked: str, names: list[str], layout: Layout, arm: str) -> str:
    """An item's own key leads to its first page in this arm, and a debrief's to the end."""
    own = (slot.key for slot in layout.slots(arm) if asked in (slot.key, slot.item.key))
    name = asked if asked in names else next(own, FIRST)
    return name if name in names else END + Outcome.COMPLETED


def _item_page(
    request: HttpRequest, layout: Layout, slots: dict[str, Slot], bar: dict[str, Any]
) -> HttpResponse:
    arm, slot = bar["arm"], slots[bar["name"]]
    bar["problems"] = list(slot_problems(layout, slot))
    lacks_key = slot.item.uses_scenario_key and bar["problems"]
    if lacks_key or not all(name in layout.stimuli for name in slot.shown()):
        text = "This page cannot be shown until it has its stimuli."
        return notice(request, layout, slot.item.title or slot.key, text, preview=bar)
    page = make_page(layout, arm, slot, draw_order(slot.item, Random(arm + slot.key)))
    context = {"preview": bar, "page_id": "1"}
    place = Place(list(slots).index(slot.key) + 1, list(slots), _media_url, context=context)
    if request.POST.get("page") == "feedback":
        return _go_to(request, arm, bar["following"])
    if request.method != "POST":
        return render_page(request, page, place)
    form = page.form(request.POST)
    if not form.is_valid():
        return render_page(request, page, place, form)

    tries = request.POST.get("page", "")
    attempt = int(tries) if tries.isdecimal() and len(tries) < 3 else 1
    verdict = page.item.judge(page.answer(form), page.scenario, attempt)
    if page.solution():
        context["page_id"] = "feedback"
        return render_feedback(request, page, place, all(verdict.grades.values()))
    if verdict.try_again:
        context["page_id"] = str(attempt + 1)
        return render_page(request, page, replace(place, attempt=attempt + 1))
    return _go_to(request, arm, END + verdict.ends_as if verdict.ends_as else bar["following"])


def _go_to(request: HttpRequest, arm: str, name: str) -> HttpResponse:
    return redirect(f"{request.path}?condition={arm}&page={name}")


def _media_url(index: int, stimulus: Stimulus, kind: str) -> str:
    return reverse("admin:stimuli_media", args=[getattr(stimulus, f"{kind}_id")])
