from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from studyplatform.participation.models import Participant, Trial
from studyplatform.readonly import ReadOnly


class TrialInline(ReadOnly, admin.TabularInline[Trial, Participant]):
    model = Trial
    fields = ["position", "shown_at", "answers"]
    readonly_fields = ["answers"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Trial]:
        return super().get_queryset(request).prefetch_related("responses")

    def answers(self, trial: Trial) -> str:
        tries = (response.answer.items() for response in trial.responses.all())
        return "; then ".join(", ".join(f"{k}: {v}" for k, v in one) or "seen" for one in tries)


@admin.register(Participant)
class ParticipantAdmin(ReadOnly, admin.ModelAdmin[Participant]):
    columns = ("code", "study", "condition", "state", "page", "simulated", "started_at")
    list_display = columns
    list_filter = ["study", "simulated", "status", "condition"]
    list_select_related = ["study", "version"]
    search_fields = ["code", "recruiter_id__value"]
    fields = [*columns, "finished_at", "version", "attention_failures"]
    inlines = [TrialInline]

    @admin.display(description="Status")
    def state(self, participant: Participant) -> str:
        return participant.status_at(timezone.now()).replace("_", " ").capitalize()

    def page(self, participant: Participant) -> str:
        return f"{participant.position}/{participant.pages}"
