"""The events that a participant's browser logs: playback, time away from the tab, answer time."""

from typing import Any

from django.db import transaction
from django.db.models import Count
from rest_framework import exceptions, serializers, status
from rest_framework.authentication import SessionAuthentication
from rest_framework.generics import get_object_or_404
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from studyplatform.participation.models import Event, Participant

MAX_BATCH = 100
MAX_BATCH_BYTES = 60_000
MAX_EVENTS_PER_TRIAL = 2_000
MAX_MS = 10**11


class EventSerializer(serializers.Serializer[Event]):
    position = serializers.IntegerField(min_value=1, max_value=10**6)
    uid = serializers.SlugField(max_length=40)
    kind = serializers.ChoiceField(Event.Kind.choices)
    page_ms = serializers.IntegerField(min_value=0, max_value=MAX_MS)
    value_ms = serializers.IntegerField(
        min_value=0, max_value=MAX_MS, allow_null=True, default=None
    )
    detail = serializers.CharField(max_length=200, allow_blank=True, default="")


class CsrfOnly(SessionAuthentication):
    """DRF checks CSRF only for logged-in users, and participants never are."""

    def authenticate(self, request: Request) -> None:
        self.enforce_csrf(request)


class Events(APIView):
    """Takes a list of events. The token in the address is the participant's credential."""

    authentication_classes = [CsrfOnly]
    permission_classes = [AllowAny]

    def post(self, request: Request, token: str) -> Response:
        participant = get_object_or_404(Participant.objects.all(), token=token)
        if len(request.body) > MAX_BATCH_BYTES:
            raise exceptions.ValidationError(f"Send at most {MAX_BATCH_BYTES:,} bytes at a time.")
        batch = serializers.ListField(child=EventSerializer(), max_length=MAX_BATCH)
        log_events(participant, batch.run_validation(request.data))
        return Response(status=status.HTTP_204_NO_CONTENT)


@transaction.atomic
def log_events(participant: Participant, events: list[dict[str, Any]]) -> None:
    """An event that is sent again is stored once. A trial's events past the limit are dropped."""
    positions = {event["position"] for event in events}
    if any(position > participant.position for position in positions):
        raise exceptions.ValidationError("An event names a page that has not been reached.")
    trials = participant.trials.filter(position__in=positions).annotate(logged=Count("events"))
    with_room = {trial.position: trial for trial in trials if trial.logged < MAX_EVENTS_PER_TRIAL}
    rows = [
        Event(trial=trial, **event)
        for event in events
        if (trial := with_room.get(event.pop("position")))
    ]
    Event.objects.bulk_create(rows, ignore_conflicts=True)
