"""Which completion codes and return addresses a participant is given."""

from contextlib import suppress

from studyplatform.participation.models import Cohort, Participant
from studyplatform.studies.definition import Recruitment
from studyplatform.studies.models import Study, UnreadableVersion, Version


def current_recruitment(participant: Participant) -> Recruitment:
    """Their version's recruitment, with the codes and addresses that have been published since.

    A correction must reach those under way. Another recruiter's codes are of no use to them.
    """
    own = participant.version.definition.recruitment
    for version in _later_versions(participant):
        with suppress(UnreadableVersion):
            later = version.definition.recruitment
            if later.recruiter == own.recruiter:
                corrected = {"codes": own.codes | later.codes, "return_urls": later.return_urls}
                return own.model_copy(update=corrected)
    return own


def _later_versions(participant: Participant) -> list[Version]:
    """Newest first. A pilot's participants must not learn the codes that pay for the main run."""
    later = Version.objects.filter(study=participant.study_id, pk__gt=participant.version_id)
    versions = list(later.defer("document").order_by("-number"))
    if not versions or participant.cohort is not Cohort.PILOT:
        return versions
    people = participant.study.participants
    is_open = participant.study.state == Study.State.OPEN
    if not (is_open or people.filter(**Cohort.MAIN.flags).exists()):
        return versions
    piloted = set(people.filter(pilot=True).values_list("version", flat=True))
    return [version for version in versions if version.pk in piloted]
