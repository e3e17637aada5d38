"""The list of studies, and the form with a study's settings, conditions, phases and plan."""

from typing import Any

from adminsortable2.admin import SortableAdminBase, SortableTabularInline
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import URLPattern, path

from studyplatform.accounts.team_admin import TEAM_FIELDSET, OwnedAdmin
from studyplatform.studies.admin.pages import STUDY_PAGES, StudyView, press
from studyplatform.studies.admin.plan import LISTS_ON_ONE_LINE, PLAN_INLINES, measure_names
from studyplatform.studies.admin.settings_fields import Suggesting, roles_of
from studyplatform.studies.admin.starting import StartForm
from studyplatform.studies.admin.status import status_of
from studyplatform.studies.models import Condition, Phase, Study


class ConditionInline(admin.TabularInline[Condition, Study]):
    model = Condition
    extra = 0

    def get_formset(self, request: HttpRequest, obj: Study | None = None, **kwargs: Any) -> Any:
        widgets = {"role": Suggesting(roles_of(obj))} if obj else {}
        return super().get_formset(request, obj, widgets=widgets, **kwargs)


class PhaseInline(SortableTabularInline):
    model = Phase
    fields = ["key", "kind", "title", "shuffle", "only_for", "pages", "position"]
    readonly_fields = ["only_for", "pages"]
    extra = 0
    show_change_link = True

    def only_for(self, phase: Phase) -> str:
        return ", ".join(phase.conditions) or "-"

    def pages(self, phase: Phase) -> int:
        return phase.items.count() if phase.pk else 0


class StudyList(ChangeList):
    def url_for_result(self, result: Any) -> str:
        return result.get_absolute_url()


@admin.register(Study)
class StudyAdmin(SortableAdminBase, OwnedAdmin):
    list_display = ["title", "slug", "state", "owner"]
    inlines = [ConditionInline, PhaseInline, *PLAN_INLINES]
    formfield_overrides = LISTS_ON_ONE_LINE
    fieldsets = [
        (
            None,
            {"fields": ["title", "slug", "summary", "stimulus_set", ("design", "quota_per_order")]},
        ),
        ("Analysis", {"classes": ["collapse"], "fields": ["alpha", "correction", "demographics"]}),
        TEAM_FIELDSET,
    ]

    class Media:
        css = {"all": ["studies/admin.css"]}

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return StudyList

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(f"<int:pk>/{route}", self._for_the_team(view), name=f"studies_{name}")
            for name, (route, view) in STUDY_PAGES.items()
        ]
        return [*own, *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        posted = (request.POST, request.FILES) if request.method == "POST" else ()
        form = StartForm(request.user, *posted)
        if form.is_valid() and (made := form.save()):
            return redirect(made)
        context = self.admin_site.each_context(request) | {"title": "Start a study", "form": form}
        context["makers"] = settings.STUDY_MAKERS.items()
        return render(request, "studies/start.html", context)

    def get_form(
        self, request: HttpRequest, obj: Study | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        return super().get_form(request, obj, change, labels={"slug": "Link name"}, **kwargs)

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and db_field.name == "stimulus_set":
            field.widget = field.widget.widget  # Without the icons, whose cross deletes the set.
        return field

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        fixed = super().get_readonly_fields(request, obj)
        return [*fixed, "slug"] if obj and obj.latest_version() else fixed  # The link may be out.

    def save_model(self, request: HttpRequest, obj: Study, form: Any, change: bool) -> None:
        # Never the state: someone may have closed the study since this request read it.
        obj.save(update_fields=set(form.changed_data) - {"collaborators"})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        study = Study.objects.get(pk=context["original"].pk)
        context |= {"study": study, "status": status_of(request, study), "tab": "edit"}
        context |= {"title": study.title, "subtitle": None, "show_save_and_add_another": False}
        context["measures"] = measure_names(study)
        return super().render_change_form(request, context, *args, **kwargs)

    def response_change(self, request: HttpRequest, obj: Study) -> HttpResponse:
        """The buttons belong to the study's form, so pressing one saves the page first."""
        if "_then" not in request.POST:
            return super().response_change(request, obj)
        press(request, obj, request.POST["_then"])
        return self.response_post_save_change(request, obj)

    def response_post_save_change(self, request: HttpRequest, obj: Study) -> Any:
        is_still_theirs = self.get_queryset(request).filter(pk=obj.pk).exists()
        return redirect(obj if is_still_theirs else "admin:studies_study_changelist")

    def _for_the_team(self, view: StudyView) -> Any:
        def own(request: HttpRequest, pk: int, **more: Any) -> HttpResponseBase:
            return view(request, self.row(request, pk), **more)

        return self.admin_site.admin_view(own)
