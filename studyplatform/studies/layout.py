"""Who sees which pages: a definition laid out for each group of participants.

Between subjects, a group (an *arm*) is a condition. Within subjects it is an order of all the
conditions, and a repeated page is a page of its own in each. So whatever counts, exports or
analyses deals in arms and slots, and need not know the design.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from random import Random

from studyplatform.stimuli.models import Scenario, Stimulus
from studyplatform.studies.definition import ConditionDefinition, PhaseDefinition, StudyDefinition
from studyplatform.studies.item_types import BaseItem
from studyplatform.studies.item_types.base import Answer, Grades
from studyplatform.studies.item_types.measures import Measure, Scoring
from studyplatform.studies.words import Words


@dataclass(frozen=True)
class Arm:
    key: str
    label: str
    conditions: tuple[ConditionDefinition, ...]
    quota: int | None = None
    weight: int = 1


@dataclass(frozen=True)
class Slot:
    """An item as one arm meets it."""

    phase: PhaseDefinition
    item: BaseItem
    condition: ConditionDefinition | None
    turn: str = ""
    """Within subjects, the condition whose turn it is. It ends the keys of pages and measures."""

    @property
    def key(self) -> str:
        return in_turn(self.item.key, self.turn)

    def shown(self) -> list[tuple[str, str]]:
        """The scenario and the role of each stimulus on the page."""
        usual = self.phase.default_role(self.condition)
        return [(scenario, role or usual) for scenario, role in self.item.shown()]

    def measures(self) -> list[Measure]:
        measures = self.item.measures(self.phase.kind)
        if self.phase.pre_test:
            named = self.phase.measure_name
            measures = [
                replace(m, name=named(m.name), label=f"{m.label} (pre-test)") for m in measures
            ]
        if not (self.turn and self.condition):
            return measures
        label = self.condition.label or self.turn
        return [
            replace(
                m,
                name=in_turn(m.name, self.turn),
                label=f"{m.label} ({label})",
                treatment=self.turn,
            )
            for m in measures
        ]

    def scores(self, answer: Answer, grades: Grades) -> dict[str, float]:
        scores = self.item.scores(answer, grades)
        return {self._measure_name(name): score for name, score in scores.items()}

    def scoring(self, scenario: Scenario | None) -> list[Scoring]:
        return [
            replace(
                part,
                measure=self._measure_name(part.measure),
                confidence_measure=part.confidence and self._measure_name(part.confidence_measure),
            )
            for part in self.item.scoring(scenario)
        ]

    def _measure_name(self, name: str) -> str:
        return in_turn(self.phase.measure_name(name), self.turn)


class Layout:
    def __init__(self, definition: StudyDefinition, stimulus_set_id: int | None = None) -> None:
        self.definition, self._stimulus_set_id = definition, stimulus_set_id
        self.words = Words(definition.words)
        self.is_within = definition.design == "within"
        self.arms = {arm.key: arm for arm in _arms(definition)}
        self._slots: dict[str, dict[str, Slot]] = {}

    def slots(self, arm: str | None = None) -> list[Slot]:
        """One arm's in the authored order or, with no arm named, every arm's once each."""
        if arm is not None:
            return [slot for _, units in self._phases(self.arms[arm]) for u in units for slot in u]
        places = {item.key: n for n, (_, item) in enumerate(self.definition.pages())}
        pooled = {slot.key: slot for key in self.arms for slot in self.slots(key)}
        return sorted(pooled.values(), key=lambda slot: places[slot.item.key])

    def slot(self, arm: str, key: str) -> Slot:
        if arm not in self._slots:
            self._slots[arm] = {slot.key: slot for slot in self.slots(arm)}
        return self._slots[arm][key]

    def run(self, arm: str, rng: Random | None = None) -> list[Slot]:
        """The pages before the code. With a generator, shuffled as one participant gets them."""
        order = []
        for phase, units in self._phases(self.arms[arm]):
            if phase.shuffle and rng:
                movable = [unit for unit in units if unit[0].item.can_move()]
                rng.shuffle(movable)
                units = [movable.pop() if unit[0].item.can_move() else unit for unit in units]
            order += [slot for unit in units for slot in unit if phase.kind != "debrief"]
        return order

    def measures(self, arm: str | None = None) -> dict[str, Measure]:
        return {m.name: m for slot in self.slots(arm) for m in slot.measures()}

    @property
    def consent_notice(self) -> str:
        """What the platform adds to a consent page's text, about what it records."""
        if not self.definition.recruitment.record_quality_signs:
            return ""
        return f"{self.words['recorded_heading']}\n\n{self.words['recorded']}"

    @cached_property
    def stimuli(self) -> dict[tuple[str, str], Stimulus]:
        """By scenario and role, every stimulus of the scenarios that the items name."""
        names = {name for _, item in self.definition.pages() for name, _ in item.shown()}
        rows = Stimulus.objects.filter(
            scenario__stimulus_set=self._stimulus_set_id, scenario__name__in=names
        )
        rows = rows.select_related("scenario", *Stimulus.FILES).defer("scenario__provenance")
        return {(stimulus.scenario.name, stimulus.role): stimulus for stimulus in rows}

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        return {name: stimulus.scenario for (name, _), stimulus in self.stimuli.items()}

    def _phases(self, arm: Arm) -> Iterator[tuple[PhaseDefinition, list[list[Slot]]]]:
        """Within subjects, repeated phases that stand together are gone through as a block."""

        def is_repeated(phase: PhaseDefinition) -> bool:
            return self.is_within and (phase.repeat != "no" or bool(phase.conditions))

        for repeats, together in groupby(self.definition.phases, is_repeated):
            block = list(together)
            for condition in arm.conditions if repeats or not self.is_within else [None]:
                turn = condition.key if condition and repeats else ""
                for phase in (p for p in block if condition is None or p.is_for(condition.key)):
                    units = _share(phase, arm, turn)
                    yield phase, [[Slot(phase, i, condition, turn) for i in u] for u in units]


def in_turn(name: str, turn: str) -> str:
    return f"{name}_{turn}" if turn else name


def latin_square(size: int) -> list[list[int]]:
    """Williams's: each comes equally often in each place, and right after each other one."""
    first = [(size - n // 2) % size if n % 2 == 0 else n // 2 + 1 for n in range(size)]
    rows = [[(entry + shift) % size for entry in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def _arms(definition: StudyDefinition) -> Iterator[Arm]:
    conditions = definition.conditions
    if definition.design == "between":
        yield from (Arm(c.key, c.label or c.key, (c,), c.quota, c.weight) for c in conditions)
        return
    for number, row in enumerate(latin_square(len(conditions)), start=1):
        order = tuple(conditions[index] for index in row)
        label = " then ".join(c.label or c.key for c in order)
        yield Arm(f"order_{number}", label, order, definition.quota_per_order)


def _share(phase: PhaseDefinition, arm: Arm, turn: str) -> list[list[BaseItem]]:
    """Scenarios are dealt by place in the order, so each meets each condition equally often."""
    units = phase.units()
    if not (turn and phase.repeat == "split"):
        return units
    turns = [condition.key for condition in arm.conditions if phase.is_for(condition.key)]
    own = [unit for unit in units if unit[0].scenario][turns.index(turn) :: len(turns)]
    return [unit for unit in units if not unit[0].scenario or any(unit is u for u in own)]
