"""A study at a glance: conditions by phases, its length, and what is still missing."""

from itertools import dropwhile
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from studyplatform.refusal import Refusal
from studyplatform.studies.admin.pages import press, render_study_page, study_page
from studyplatform.studies.admin.status import status_of
from studyplatform.studies.auditing import audit_study
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.drafts import rough_draft
from studyplatform.studies.fields import PLACEHOLDER
from studyplatform.studies.item_types import plugin_problems
from studyplatform.studies.layout import Layout
from studyplatform.studies.length import estimated_s
from studyplatform.studies.models import Phase, Study, item_type_choices
from studyplatform.studies.starting import (
    QUESTIONNAIRES,
    add_item,
    add_questionnaire,
    template_consents,
)


class NewItemForm(forms.Form):
    type = forms.ChoiceField(choices=item_type_choices, label="Add a page of the type")
    phase: Any = forms.ModelChoiceField(None, label="to the phase", empty_label=None)


@study_page("overview")
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    new_item = NewItemForm(request.POST if "add_item" in request.POST else None, label_suffix="")
    new_item.fields["phase"].queryset = study.phases.all()  # type: ignore[attr-defined]
    if new_item.is_valid():
        item = add_item(new_item.cleaned_data["phase"], new_item.cleaned_data["type"])
        return redirect("admin:studies_item_change", item.pk)
    if (name := request.POST.get("questionnaire", "")) in QUESTIONNAIRES:
        messages.success(request, f"Added the phase {add_questionnaire(study, name).key}.")
    if request.method == "POST":
        press(request, study, request.POST.get("_then", ""))
        return redirect(study)
    context: dict[str, Any] = {"status": status_of(request, study), "new_item": new_item}
    context |= {
        "questionnaires": QUESTIONNAIRES.items(),
        "makers": settings.STIMULUS_MAKERS.items(),
        "plugin_problems": plugin_problems(),
    }
    context |= _grid(study)
    context["warnings"] = _unsaid_warnings(request, context)
    return render_study_page(request, study, "studies/overview.html", "overview", context)


def _unsaid_warnings(request: HttpRequest, context: dict[str, Any]) -> list[str]:
    """The warnings of publishing, or of an unfinished draft's audit, that no message has given."""
    audited = [warning for audit in context.get("audits", ()) for warning in audit.warnings]
    said = {str(message) for message in messages.get_messages(request)}
    return [one for one in context["status"].get("warnings", audited) if one not in said]


def _grid(study: Study) -> dict[str, Any]:
    try:
        layout = rough_draft(study)
    except Refusal:
        return {}  # The status lists why.
    minutes = [round(estimated_s(layout, layout.slots(arm)) / 60) for arm in layout.arms]
    columns = _columns(layout)
    return {
        "conditions": layout.definition.conditions,
        "orders": layout.arms.values() if layout.is_within else [],
        "rows": [
            {"phase": phase, "cells": [_cell(layout, phase, *column) for column in columns]}
            for phase in study.phases.prefetch_related("items")
        ],
        "totals": [
            {"pages": len(layout.run(arm)), "minutes": max(length, 1)}
            for arm, length in zip(layout.arms, minutes, strict=True)
        ][: 1 if layout.is_within else None],
        "audits": audit_study(layout),
        "advice": _advice(layout.definition, study),
    }


def _columns(layout: Layout) -> list[tuple[str, str]]:
    """For each condition, an arm that sees it, and its turn there."""
    keys = [condition.key for condition in layout.definition.conditions]
    return [(next(iter(layout.arms)), key) if layout.is_within else (key, "") for key in keys]


def _cell(layout: Layout, phase: Phase, arm: str, turn: str) -> dict[str, Any] | None:
    slots = [s for s in layout.slots(arm) if s.phase.key == phase.key and s.turn in ("", turn)]
    if not slots:
        return None
    shown = [(name, role) for slot in slots for name, role in slot.shown()]
    seconds = estimated_s(layout, slots)
    return {
        "arm": arm,
        "first": slots[0].key,
        "pages": len(slots),
        "is_shared": layout.is_within and not slots[0].turn,
        "roles": sorted({role for _, role in shown}),
        "waiting": sum(name == PLACEHOLDER for name, _ in shown),
        "length": f"{seconds / 60:.0f} min"
        if seconds >= 90
        else f"{max(round(seconds, -1), 10):.0f} s",
    }


def _advice(definition: StudyDefinition, study: Study) -> list[str]:
    """What a study can be published without, but seldom should be."""
    consents = {item.text for _, item in definition.pages() if item.type == "consent"}
    has_quota = definition.quota_per_order or all(c.quota for c in definition.conditions)
    recruitment = definition.recruitment
    is_prolific = recruitment.recruiter == "prolific"
    lacks = {
        "There is no consent page.": not consents,
        "The consent page still has the template's text. Put in your ethics board's wording and "
        "your contact details.": bool(consents & template_consents()),
        "With no hypothesis, every test will be exploratory.": not study.hypotheses.exists(),
        "With no quota, people are let in until you close the study.": not has_quota,
        "Prolific allows a rejection only for two failed attention checks, unless the study takes "
        "under five minutes.": is_prolific and recruitment.attention_failures_to_exclude < 2,
        "Prolific wants comprehension checks at the start, but one comes after a task.": (
            is_prolific and _has_late_quiz(definition)
        ),
        "The language is not English, but buttons and messages are. Replace them under Words.": (
            not definition.words and definition.language.lower().split("-")[0] != "en"
        ),
    }
    return [sentence for sentence, is_lacking in lacks.items() if is_lacking]


def _has_late_quiz(definition: StudyDefinition) -> bool:
    later = dropwhile(
        lambda page: page[0].kind != "testing" or not page[1].measures("testing"),
        definition.pages(),
    )
    return any(item.wants_instructions_in_view() for _, item in later)
