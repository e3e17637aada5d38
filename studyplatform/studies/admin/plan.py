"""The analysis plan on a study's page."""

import csv
import io
from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest

from studyplatform.refusal import Refusal
from studyplatform.studies.admin.settings_fields import Suggesting
from studyplatform.studies.columns import NUMERIC_COLUMNS
from studyplatform.studies.drafts import rough_draft
from studyplatform.studies.models import Calibration, Exclusion, Hypothesis, Scale, Study


class CommaListField(forms.CharField):
    """A list on one line. An entry with a comma goes in quotation marks."""

    widget = forms.TextInput({"class": "vTextField"})

    def __init__(self, encoder: Any = None, decoder: Any = None, **options: Any) -> None:
        options["show_hidden_initial"] = False
        super().__init__(**options)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(_quoted, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        entries = next(
            csv.reader([" ".join((value or "").splitlines())], skipinitialspace=True), []
        )
        return [entry.strip() for entry in entries if entry.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return [str(entry) for entry in initial or []] != self.to_python(data)


def _quoted(entry: object) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow([entry])
    return text.getvalue()


LISTS_ON_ONE_LINE: Any = {models.JSONField: {"form_class": CommaListField}}


def measure_names(study: Study) -> list[str]:
    """What a plan can name in the draft as it is saved."""
    try:
        pages = rough_draft(study).definition.pages()
    except Refusal:
        return []
    own = [phase.measure_name(m.name) for phase, item in pages for m in item.measures(phase.kind)]
    scales = study.scales.values_list("key", flat=True)
    return list(dict.fromkeys([*own, *scales, *NUMERIC_COLUMNS]))


class PlanInline(admin.TabularInline[Any, Study]):
    extra = 0
    classes = ["plan"]
    formfield_overrides = LISTS_ON_ONE_LINE

    def get_formset(self, request: HttpRequest, obj: Study | None = None, **kwargs: Any) -> Any:
        widgets = (
            {"measure": Suggesting(measure_names(obj))}
            if obj and hasattr(self.model, "measure")
            else {}
        )
        return super().get_formset(request, obj, widgets=widgets, **kwargs)


class HypothesisInline(PlanInline):
    model = Hypothesis
    fields = [
        "measure", "groups", "alternative", "family", "paired_with", "against", "margin", "effect",
    ]  # fmt: skip


class ScaleInline(PlanInline):
    model = Scale


class ExclusionInline(PlanInline):
    model = Exclusion


class CalibrationInline(PlanInline):
    model = Calibration


PLAN_INLINES = [HypothesisInline, ScaleInline, ExclusionInline, CalibrationInline]
