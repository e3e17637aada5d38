"""Where participants come from. A new recruiter is an entry in `RECRUITERS`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

ID_BLANK, CODE_BLANK = "{id}", "{code}"
SONA_BLANK = "XXXX"
SUBMISSION_PATTERN = r"[A-Za-z0-9-]{1,64}"


@dataclass(frozen=True)
class Arrival:
    id: str
    submission: str = ""
    study: str = ""
    """The recruiter's ID of the study from which they come."""


@dataclass(frozen=True)
class Recruiter:
    title: str
    """For the researcher."""
    name: str = ""
    """For the participant, if there is a service to go back to."""
    parameter: str = ""
    """What carries the ID in the link. With none, there are no IDs."""
    pattern: str = ""
    spelling: Callable[[str], str] = str.lower
    submission_parameter: str = ""
    study_parameter: str = ""
    query: str = ""
    """What the researcher adds to the link. `{id}` stands for the parameter."""
    return_url: str = ""
    is_guessable: bool = False
    """If so, an ID alone does not reopen its run."""
    is_issued_here: bool = False
    needs_return_url: bool = False
    counts_places: bool = False
    """If so, it sends only as many as it has places for, and replaces at once whoever leaves."""

    def link_query(self, parameter: str = "") -> str:
        return self.query.replace(ID_BLANK, parameter or self.parameter)

    def identify(self, query: Mapping[str, object], parameter: str = "") -> Arrival | None:
        """None for a missing ID, or a placeholder that the recruiter has not filled."""
        given = self.spelling(str(query.get(parameter or self.parameter, "")).strip())
        if not re.fullmatch(self.pattern, given, re.ASCII):
            return None
        submission = str(query.get(self.submission_parameter, "")).strip()
        submission = submission if re.fullmatch(SUBMISSION_PATTERN, submission) else ""
        if not self.study_parameter:
            return Arrival(given, submission)
        study = self.spelling(str(query.get(self.study_parameter, "")).strip())
        is_id = re.fullmatch(self.pattern, study, re.ASCII)
        return Arrival(given, self.spelling(submission), study if is_id else "")


RECRUITERS = {
    "open": Recruiter("An open link"),
    "prolific": Recruiter(
        "Prolific",
        name="Prolific",
        parameter="PROLIFIC_PID",
        pattern=r"[0-9a-f]{24}",
        submission_parameter="SESSION_ID",
        study_parameter="STUDY_ID",
        counts_places=True,
        query="?{id}={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        return_url="https://app.prolific.com/submissions/complete?cc={code}",
    ),
    "sona": Recruiter(
        "SONA",
        name="SONA",
        parameter="survey_code",
        pattern=r"\d{2,7}",
        query="?{id}=%SURVEY_CODE%",
        is_guessable=True,
        needs_return_url=True,
    ),
    "connect": Recruiter(  # It adds its parameters to the link by itself.
        "CloudResearch Connect",
        name="Connect",
        parameter="participantId",
        pattern=r"[A-Z0-9-]{16,64}",
        spelling=str.upper,
        submission_parameter="assignmentId",
    ),
    "single_use": Recruiter(
        "Single-use links", parameter="invitation", pattern=r"[a-z0-9]{20}", is_issued_here=True
    ),
}
