"""The study's page: its draft, and the buttons that publish, open and close it."""

from typing import Any

from adminsortable2.admin import SortableAdminBase, SortableTabularInline
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from studyplatform.readonly import ReadOnly
from studyplatform.refusal import Refusal
from studyplatform.studies.models import Condition, Hypothesis, Phase, Study, Version
from studyplatform.studies.publishing import (
    checked_draft,
    close_study,
    digest_of,
    open_study,
    publish,
)


class ConditionInline(admin.TabularInline[Condition, Study]):
    model = Condition
    extra = 0


class PhaseInline(SortableTabularInline):
    model = Phase
    fields = ["key", "kind", "title", "shuffle", "seen_by", "pages", "position"]
    readonly_fields = ["seen_by", "pages"]
    extra = 0
    show_change_link = True

    def seen_by(self, phase: Phase) -> str:
        return ", ".join(phase.conditions) or "everyone"

    def pages(self, phase: Phase) -> int:
        return phase.items.count() if phase.pk else 0


class HypothesisInline(admin.TabularInline[Hypothesis, Study]):
    model = Hypothesis
    extra = 0


class VersionInline(ReadOnly, admin.TabularInline[Version, Study]):
    model = Version
    fields = ["published_at", "digest", "stimulus_set"]


@admin.register(Study)
class StudyAdmin(SortableAdminBase, admin.ModelAdmin[Study]):
    list_display = ["title", "slug", "state"]
    inlines = [ConditionInline, PhaseInline, HypothesisInline, VersionInline]
    fieldsets = [
        (None, {"fields": ["title", "slug", "summary", "stimulus_set"]}),
        (
            "Recruitment, codes and exclusions",
            {
                "classes": ["collapse"],
                "fields": [
                    "recruiter",
                    "code_completed",
                    "code_no_consent",
                    "code_screened_out",
                    "code_failed_attention",
                    "dropout_minutes",
                    "attention_failures_to_exclude",
                    "alpha",
                ],
            },
        ),
    ]

    class Media:
        css = {"all": ["studies/admin.css"]}

    def get_readonly_fields(self, request: HttpRequest, obj: Study | None = None) -> list[str]:
        return ["slug"] if obj and obj.latest_version() else []  # The link may be out there.

    def save_model(self, request: HttpRequest, obj: Study, form: Any, change: bool) -> None:
        # Never the state: someone may have closed the study since this request read it.
        obj.save(update_fields=form.changed_data if change else None)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if context["original"]:
            context["status"] = _status(Study.objects.get(pk=context["original"].pk))
        return super().render_change_form(request, context, *args, **kwargs)

    def response_change(self, request: HttpRequest, obj: Study) -> HttpResponse:
        """The buttons belong to the study's form, so pressing one saves the page first."""
        verb = request.POST.get("_then")
        if verb not in ("publish", "open", "close"):
            return super().response_change(request, obj)
        try:
            if verb == "publish":
                messages.success(request, f"Version {publish(obj).number} is published.")
            else:
                (open_study if verb == "open" else close_study)(obj)
                messages.success(request, f"The study is {obj.state}.")
        except Refusal as refusal:
            for problem in str(refusal).splitlines():
                messages.error(request, problem)
        return redirect(request.path)


def _status(study: Study) -> dict[str, Any]:
    version = study.latest_version()
    try:
        is_published = version is not None and version.digest == digest_of(checked_draft(study))
    except Refusal as refusal:
        return {"version": version, "problems": str(refusal).splitlines()}
    return {"version": version, "is_published": is_published}
