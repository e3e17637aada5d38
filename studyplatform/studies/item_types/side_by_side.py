from typing import Any, ClassVar, Literal

from pydantic import Field

from studyplatform.stimuli.models import Scenario
from studyplatform.studies.fields import Key, Line, Title
from studyplatform.studies.item_types.base import Answer, Entry, Grades, Respondent, Verdict
from studyplatform.studies.item_types.inputs import Fields, Radios
from studyplatform.studies.item_types.measures import (
    Measure,
    Question,
    Scoring,
    accuracy,
    label_of,
)
from studyplatform.studies.item_types.task import Task
from studyplatform.studies.words import Words

SIDES, NEITHER = ("first", "second"), "neither"
LEANING = {"first": 1.0, "second": 0.0, NEITHER: 0.5}
SIMULATED_RATE = 0.6


class SideBySide(Task):
    """Two stimuli, and a choice between them. The answer names the stimulus, not the side."""

    label: ClassVar[str] = "Side by side"

    type: Literal["side_by_side"]
    second_scenario: Title = Field("", description="Empty: the same scenario, in another role.")
    second_role: Title = Field("", description="Empty: the condition's; in testing, plain.")
    question: Line = Field("Which agent is better?", description="Asked below the two.")
    labels: list[Line] = Field(
        ["Agent A", "Agent B"], min_length=2, max_length=2, description="Of the two places."
    )
    swap_sides: bool = Field(True, description="Half of the time, the second is shown first.")
    opt_out: Title = Field("", description="A last option, such as “I don't know”. Never right.")
    correct: Literal["first", "second", "either"] | None = Field(
        None,
        description="Of the two named above, on whichever side it is shown. "
        "Either: a preference, scored as the share who pick the first.",
    )
    measure: Key = Field("comparison_score", description="The score it counts towards, in testing.")

    def shown(self) -> list[tuple[str, str]]:
        second = self.second_scenario or self.scenario, self.second_role
        return [(self.scenario, self.role), second] if self.scenario else []

    def on_page(self, stimuli: list[Entry]) -> list[tuple[str, Entry]]:
        return list(zip(self.labels, self.in_order(stimuli), strict=True))

    def shuffled_entries(self) -> int:
        return len(SIDES) * self.swap_sides

    def confidence_measure(self) -> str:
        return f"{self.measure.removesuffix('_score')}_confidence"

    def fields(self, scenario: Scenario | None, words: Words) -> Fields:
        options = [*self.labels, self.opt_out] if self.opt_out else self.labels
        side = Radios(self.question, options, words["choose_answer"], "scale")
        return {"side": side, **super().fields(scenario, words)}

    def answer(self, cleaned: dict[str, Any], scenario: Scenario | None) -> Answer:
        side = [*self.in_order(SIDES), NEITHER][cleaned["side"] - 1]
        return {"side": side} | super().answer(cleaned, scenario)

    def as_entered(self, answer: Answer, scenario: Scenario | None) -> dict[str, Any]:
        return answer | {"side": [*self.in_order(SIDES), NEITHER].index(answer["side"]) + 1}

    def questions(self) -> list[Question]:
        options = (*SIDES, NEITHER) if self.opt_out else SIDES
        return [Question("side", self.question, options), *super().questions()]

    def judge(self, answer: Answer, scenario: Scenario | None, attempt: int) -> Verdict:
        is_graded = self.correct in SIDES
        return Verdict(grades={"side": answer["side"] == self.correct} if is_graded else {})

    def solution(self, scenario: Scenario | None, words: Words) -> list[str]:
        return [label for label, side in self.on_page(list(SIDES)) if side == self.correct]

    def scoring(self, scenario: Scenario | None) -> list[Scoring]:
        part = self.scored(self.measure, ("side",), [(self.correct,)], len(SIDES))
        return [part] * (self.correct in SIDES)

    def measures(self, phase_kind: str) -> list[Measure]:
        if phase_kind != "testing":
            return []
        about = "Share of pairs in which the first was picked. Picking neither counts half."
        leaning = Measure(self.measure, "mean", label_of(self.measure), about, 0, 1)
        score = accuracy(self.measure, "Share of pairs in which the right one was picked.")
        return [score if self.correct in SIDES else leaning, *super().measures(phase_kind)]

    def scores(self, answer: Answer, grades: Grades) -> dict[str, float]:
        score = grades.get("side", LEANING[answer["side"]])
        return {self.measure: score} | super().scores(answer, grades)

    def problems(self, scenario: Scenario | None, phase_kind: str) -> list[str]:
        if scenario is None:
            return ["it needs a scenario"]
        if phase_kind == "testing" and self.correct is None:
            return ["it has no correct answer. For a preference, choose “either”"]
        return []

    def simulate(self, scenario: Scenario | None, respondent: Respondent) -> dict[str, Any]:
        is_first = respondent.is_right(self.measure, SIMULATED_RATE) != (self.correct == "second")
        place = self.in_order(SIDES).index(SIDES[not is_first]) + 1
        return {"side": place} | super().simulate(scenario, respondent)
