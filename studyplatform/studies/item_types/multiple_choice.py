from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from studyplatform.stimuli.models import Scenario
from studyplatform.studies.fields import Key, Line
from studyplatform.studies.item_types.base import Answer, Grades, Respondent, Verdict, check_options
from studyplatform.studies.item_types.inputs import Checkboxes, Fields
from studyplatform.studies.item_types.measures import Measure, Question, label_of
from studyplatform.studies.item_types.task import Task
from studyplatform.studies.words import Words

SIMULATED_RATE = 0.55


class MultipleChoice(Task):
    """Several options, up to a cap. Each is a column of its own: 1 if it was chosen."""

    label: ClassVar[str] = "Multiple choice"

    type: Literal["multiple_choice"]
    question: Line = Field(description="Asked below the text.")
    options: list[Line] = Field(min_length=2, max_length=30, description="One on each line.")
    shuffle_options: bool = Field(False, description="Each participant gets their own order.")
    least: int = Field(1, ge=0, description="How many must be chosen.")
    most: int | None = Field(None, ge=1, description="How many may be chosen. Empty: all.")
    correct: list[Line] = Field([], description="The right options, one on each line, if any are.")
    points_right: float = Field(1, ge=-1000, le=1000, description="For each right one chosen.")
    points_wrong: float = Field(0, ge=-1000, le=1000, description="For each wrong one, as in -1.")
    measure: Key = Field("choice_points", description="The score it counts towards, in testing.")

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        check_options(self.options, self.correct)
        if not self._counts():
            raise ValueError("least is more than may be chosen")
        return self

    def shuffled_entries(self) -> int:
        return len(self.options) * self.shuffle_options

    def confidence_measure(self) -> str:
        return f"{self.measure.removesuffix('_points')}_confidence"

    def fields(self, scenario: Scenario | None, words: Words) -> Fields:
        choices = Checkboxes(self.question, self.in_order(self.options), self._counts(), words)
        return {"choices": choices, **super().fields(scenario, words)}

    def answer(self, cleaned: dict[str, Any], scenario: Scenario | None) -> Answer:
        chosen = {self.in_order(self.options)[place - 1] for place in cleaned["choices"]}
        own = {key: int(option in chosen) for key, option in self._by_key().items()}
        return own | super().answer(cleaned, scenario)

    def as_entered(self, answer: Answer, scenario: Scenario | None) -> dict[str, Any]:
        shown = enumerate(self.in_order(list(self._by_key())), start=1)
        return answer | {"choices": {place for place, key in shown if answer[key]}}

    def questions(self) -> list[Question]:
        own = [
            Question(key, f"{self.question} 1 if “{option}” was chosen.")
            for key, option in self._by_key().items()
        ]
        return own + super().questions()

    def judge(self, answer: Answer, scenario: Scenario | None, attempt: int) -> Verdict:
        """Where more are right than may be chosen, leaving one of them out is no mistake."""
        if not self.correct:
            return Verdict()
        options = self._by_key()
        is_full = (
            sum(answer[k] for k in options if options[k] in self.correct) >= self._counts()[-1]
        )
        grades = {
            key: option in self.correct if answer[key] else is_full or option not in self.correct
            for key, option in options.items()
        }
        return Verdict(grades=grades)

    def solution(self, scenario: Scenario | None, words: Words) -> list[str]:
        return self.correct

    def measures(self, phase_kind: str) -> list[Measure]:
        points = Measure(self.measure, "points", label_of(self.measure), "Mean points a test item.")
        is_counted = bool(self.correct) and phase_kind == "testing"
        return [points] * is_counted + super().measures(phase_kind)

    def scores(self, answer: Answer, grades: Grades) -> dict[str, float]:
        chosen = (option for key, option in self._by_key().items() if answer[key])
        total = sum(self.points_right if o in self.correct else self.points_wrong for o in chosen)
        return ({self.measure: total} if self.correct else {}) | super().scores(answer, grades)

    def problems(self, scenario: Scenario | None, phase_kind: str) -> list[str]:
        if phase_kind == "testing" and self.scenario and not self.correct:
            return ["it tests a scenario, but has no correct answer"]
        return []

    def simulate(self, scenario: Scenario | None, respondent: Respondent) -> dict[str, Any]:
        left, chosen = list(self.options), []
        for _ in range(respondent.rng.choice(self._counts())):
            is_right = respondent.is_right(self.measure, SIMULATED_RATE)
            fitting = [option for option in left if (option in self.correct) == is_right]
            chosen.append(left.pop(left.index(respondent.rng.choice(fitting or left))))
        places = [self.in_order(self.options).index(option) + 1 for option in chosen]
        return {"choices": places} | super().simulate(scenario, respondent)

    def _counts(self) -> range:
        return range(self.least, min(self.most or len(self.options), len(self.options)) + 1)

    def _by_key(self) -> dict[str, str]:
        return {f"option_{n}": option for n, option in enumerate(self.options, start=1)}
