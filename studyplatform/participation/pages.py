"""What one of a participant's trials shows."""

from dataclasses import dataclass
from itertools import takewhile

from studyplatform.participation.models import Participant, Trial
from studyplatform.stimuli.models import Scenario, Stimulus
from studyplatform.studies.definition import PhaseDefinition
from studyplatform.studies.item_types import BaseItem


@dataclass(frozen=True)
class Page:
    trial: Trial
    phase: PhaseDefinition
    item: BaseItem
    stimulus: Stimulus | None

    @property
    def scenario(self) -> Scenario | None:
        return self.stimulus.scenario if self.stimulus else None


def page_at(participant: Participant, position: int) -> Page:
    definition = participant.version.definition
    trial = participant.trials.get(position=position)
    phase, item = definition.page(trial.item)
    if not item.scenario:
        return Page(trial, phase, item, None)
    stimulus = Stimulus.objects.select_related("scenario").get(
        scenario__stimulus_set=participant.version.stimulus_set_id,
        scenario__name=item.scenario,
        role=phase.role_of(item, definition.condition(participant.condition)),
    )
    return Page(trial, phase, item, stimulus)


def clip_count(participant: Participant, page: Page) -> tuple[int, int]:
    """Which of its phase's clips this is, and how many there are."""
    clips = [item.key for item in page.phase.items if item.scenario]
    seen = participant.trials.filter(item__in=clips, position__lte=page.trial.position)
    return seen.count(), len(clips)


def instructions_for(participant: Participant, page: Page) -> list[BaseItem]:
    """For a check that keeps them in view: the earlier texts of the last phase that had any."""
    if not page.item.wants_instructions_in_view():
        return []
    pages = participant.version.definition.pages(participant.condition)
    earlier = takewhile(lambda pair: pair[1].key != page.item.key, pages)
    texts = [(phase.key, item) for phase, item in earlier if item.type == "text" and item.text]
    return [item for phase_key, item in texts if phase_key == texts[-1][0]]
