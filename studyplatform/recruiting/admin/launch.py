"""The page that launches a study on Prolific: the token, the checks, the draft and publishing."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from studyplatform.recruiting import drafting, launching, tokens
from studyplatform.recruiting.admin.confirming import confirm
from studyplatform.recruiting.following import follow, followed
from studyplatform.recruiting.models import Listing, Submission
from studyplatform.recruiting.money import in_words
from studyplatform.refusal import Refusal
from studyplatform.studies.admin.pages import press, render_study_page, study_page
from studyplatform.studies.models import Study

WORKED_OUT = "Leave it empty to have it worked out"


class DraftForm(forms.Form):
    run = forms.ChoiceField(choices=[("pilot", "A pilot"), ("main", "The main run")])
    project = forms.ChoiceField()
    places = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=drafting.MAX_PLACES,
        help_text=f"{WORKED_OUT}: {drafting.PILOT_PLACES} for a pilot, or else from the quotas.",
    )
    minutes = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=drafting.MAX_MINUTES,
        help_text=f"{WORKED_OUT} from those who have finished, or else from the pages.",
    )
    reward = forms.DecimalField(
        required=False,
        min_value=Decimal("0.01"),
        max_value=drafting.MAX_REWARD_CENTS // 100,
        decimal_places=2,
        help_text=f"For each participant, such as 1.50. {WORKED_OUT} at £9 or $12 an hour.",
    )
    description = forms.CharField(
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 3, "class": "vLargeTextField"}),
        help_text="Markdown, which people read on Prolific. By default, the study's summary.",
    )
    trust_address = forms.BooleanField(
        label="Trust the address",
        required=False,
        help_text="Only if the link works from outside, but this server cannot reach itself.",
    )

    def wishes(self) -> drafting.Wishes:
        given = dict(self.cleaned_data)
        reward, run = given.pop("reward"), given.pop("run")
        return drafting.Wishes(run == "pilot", reward_cents=reward and int(reward * 100), **given)


@study_page("launch")
def launch(request: HttpRequest, study: Study) -> HttpResponse:
    posted = request.POST
    if "publish" in posted:
        listing = _listing(study, posted["publish"])
        offer = launching.offer_publishing(listing, trust_address="trust_address" in posted)
        return confirm(request, study, offer, "launch", request.path)
    if "add_places" in posted:
        more = posted.get("more", "").strip()
        count = int(more) if more.isdecimal() and len(more) < 7 else 0
        offer = launching.offer_places(_listing(study, posted["add_places"]), count)
        return confirm(request, study, offer, "launch", request.path)
    context = _about_study(study)
    if tokens.is_connected(study):
        context |= _drafting(request, study)
    if context.get("is_made") or (request.method == "POST" and "run" not in posted):
        _act(request, study)
        return redirect(request.path)
    return render_study_page(request, study, "recruiting/launch.html", "launch", context)


def _act(request: HttpRequest, study: Study) -> None:
    posted = request.POST
    if "token" in posted:
        tokens.connect(study, posted["token"])
        messages.success(request, "Prolific accepts the token. It will not be shown again.")
    elif "forget" in posted:
        tokens.disconnect(study)
        messages.success(request, "The token is deleted here. It works until Prolific revokes it.")
    elif "refresh" in posted:
        for listing in followed(study):
            follow(listing)
    elif "refill" in posted:
        launching.refill(_listing(study, posted["refill"]))
    elif "remove" in posted:
        drafting.remove_listing(_listing(study, posted["remove"]))
    elif "adopt" in posted:
        drafting.adopt_listing(study, posted["adopt"], pilot="is_pilot" in posted)
    elif "_then" in posted:
        press(request, study, posted["_then"])


def _drafting(request: HttpRequest, study: Study) -> dict[str, Any]:
    has_piloted = (
        study.listings.filter(pilot=True).exclude(state=Listing.State.UNPUBLISHED).exists()
    )
    initial = {"run": "main" if has_piloted or study.state == Study.State.OPEN else "pilot"}
    form = DraftForm(request.POST if "run" in request.POST else None, initial=initial)
    projects = [(one["id"], one["title"]) for one in tokens.connection_of(study).projects]
    form.fields["project"].choices = projects  # type: ignore[attr-defined]
    if not form.is_valid():
        return {"form": form}
    try:
        proposal = drafting.propose(study, form.wishes())
        if "make" not in request.POST:
            return {"form": form, "proposal": proposal}
        drafting.make_draft(study, proposal)
    except Refusal as refusal:
        form.add_error(None, str(refusal).splitlines())
        return {"form": form}
    messages.success(request, "The draft is on Prolific. Nobody sees it until you publish it.")
    return {"is_made": True}


def _about_study(study: Study) -> dict[str, Any]:
    layout = None
    with suppress(Refusal):
        layout = (version := study.latest_version()) and version.layout
    reachable = set(followed(study))
    listings = [
        {
            "row": one,
            "state": "Draft" if one.is_draft else one.state.capitalize() or "Not asked yet",
            "reward": in_words(one.reward_cents, one.currency),
            "cost": in_words(one.cost_cents, one.currency),
            "is_reachable": one in reachable,
            "mismatches": list(launching.mismatches(one, layout))
            if layout and one in reachable and one.state != Listing.State.COMPLETED
            else [],
        }
        for one in study.listings.all()
    ]
    strays = study.submissions.filter(reception=Submission.Reception.OTHER_STUDY)
    strays = strays.exclude(prolific_study__in=study.listings.values("prolific_id"))
    counted = strays.order_by().values_list("prolific_study").annotate(count=Count("id"))
    return {"listings": listings, "strays": counted.order_by("-count")[:5]}


def _listing(study: Study, prolific_id: str) -> Listing:
    if found := next((one for one in study.listings.all() if one.prolific_id == prolific_id), None):
        return found
    raise Refusal("The study has no such listing on Prolific.")
