"""The page on which a researcher confirms a step that costs money."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from studyplatform.recruiting.offers import Offer, accept
from studyplatform.studies.admin.pages import render_study_page
from studyplatform.studies.models import Study


def confirm(request: HttpRequest, study: Study, offer: Offer, tab: str, back: str) -> HttpResponse:
    """Show the offer, with a button that posts the same form again. Then take the step."""
    if "confirmed" in request.POST:
        messages.success(request, accept(offer, request.POST["confirmed"]))
        return redirect(back)
    posted = {k: v for k, v in request.POST.items() if k not in ("csrfmiddlewaretoken", "token")}
    context = {"offer": offer, "posted": posted.items(), "back": back}
    return render_study_page(request, study, "recruiting/confirm.html", tab, context)
