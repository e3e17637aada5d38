"""How many participants are where, by condition."""

from collections import Counter
from typing import Any

from django.utils import timezone

from studyplatform.participation.models import DROPPED_OUT, IN_PROGRESS
from studyplatform.studies.models import Study
from studyplatform.studies.outcomes import Outcome

STATUSES = list(dict.fromkeys([Outcome.COMPLETED, IN_PROGRESS, DROPPED_OUT, *Outcome]))


def overview(study: Study) -> list[dict[str, Any]]:
    """A row for each condition, and a further one for its simulated participants if it has any."""
    now, version = timezone.now(), study.latest_version()
    participants = study.participants.select_related("version").defer("version__document")
    counts = Counter((p.simulated, p.condition, p.status_at(now)) for p in participants)
    quotas = {c.key: c.quota for c in version.definition.conditions} if version else {}
    groups = sorted({(False, key) for key in quotas} | {group[:2] for group in counts})
    return [
        {
            "condition": key,
            "simulated": simulated,
            "quota": None if simulated else quotas.get(key),
            "counts": [counts[simulated, key, status] for status in STATUSES],
        }
        for simulated, key in groups
    ]
