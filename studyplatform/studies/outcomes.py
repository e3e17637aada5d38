"""The ways in which a participant's run can end. Each has its own code."""

from enum import StrEnum


class Outcome(StrEnum):
    COMPLETED = "completed"
    NO_CONSENT = "no_consent"
    SCREENED_OUT = "screened_out"
    FAILED_ATTENTION = "failed_attention"
