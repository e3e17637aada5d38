from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from studyplatform.stimuli.models import Scenario
from studyplatform.studies.fields import Key, Line, Title
from studyplatform.studies.item_types.base import Answer, Grades, Respondent, Verdict, check_options
from studyplatform.studies.item_types.inputs import Fields, Radios
from studyplatform.studies.item_types.measures import Measure, Question, Scoring, accuracy
from studyplatform.studies.item_types.task import Task
from studyplatform.studies.outcomes import Outcome
from studyplatform.studies.words import Words

SIMULATED_RATE = 0.55


class Choice(Task):
    """One option of several. It can be scored, or be a comprehension or an attention check."""

    label: ClassVar[str] = "Single choice"

    type: Literal["choice"]
    question: Line = Field(description="Asked below the text.")
    options: list[Line] = Field(min_length=2, max_length=30, description="One on each line.")
    shuffle_options: bool = Field(False, description="Each participant gets their own order.")
    opt_out: Title = Field("", description="A last option, such as “I don't know”. Never right.")
    correct: Line | None = Field(None, description="The right option, word for word, if one is.")
    measure: Key = Field("choice_accuracy", description="The score it counts towards, in testing.")
    check: Literal["none", "comprehension", "attention"] = Field(
        "none", description="Failing a comprehension check on every try ends the run."
    )
    tries: int = Field(2, ge=2, le=10, description="For a comprehension check.")

    @model_validator(mode="after")
    def _has_its_answer(self) -> Self:
        check_options(self._with_opt_out(self.options), [])
        check_options(self.options, [self.correct] if self.correct else [])
        if self.correct is None and self.check != "none":
            raise ValueError("a check needs a correct answer")
        return self

    def can_move(self) -> bool:
        return self.check == "none"

    def shuffled_entries(self) -> int:
        return len(self.options) * self.shuffle_options

    def confidence_measure(self) -> str:
        return f"{self.measure.removesuffix('_accuracy')}_confidence"

    def fields(self, scenario: Scenario | None, words: Words) -> Fields:
        choice = Radios(self.question, self._offered(), words["choose_answer"])
        return {"choice": choice, **super().fields(scenario, words)}

    def answer(self, cleaned: dict[str, Any], scenario: Scenario | None) -> Answer:
        return {"choice": self._offered()[cleaned["choice"] - 1]} | super().answer(
            cleaned, scenario
        )

    def as_entered(self, answer: Answer, scenario: Scenario | None) -> dict[str, Any]:
        return answer | {"choice": self._offered().index(answer["choice"]) + 1}

    def questions(self) -> list[Question]:
        options = tuple(self._with_opt_out(self.options))
        return [Question("choice", self.question, options), *super().questions()]

    def allowed_tries(self) -> int:
        return self.tries if self.check == "comprehension" else 1

    def judge(self, answer: Answer, scenario: Scenario | None, attempt: int) -> Verdict:
        if self.correct is None:
            return Verdict()
        is_wrong = answer["choice"] != self.correct
        has_not_understood = is_wrong and self.check == "comprehension"
        is_last_try = attempt >= self.tries
        return Verdict(
            try_again=has_not_understood and not is_last_try,
            ends_as=Outcome.SCREENED_OUT if has_not_understood and is_last_try else None,
            failed_attention=is_wrong and self.check == "attention",
            grades={"choice": not is_wrong},
        )

    def solution(self, scenario: Scenario | None, words: Words) -> list[str]:
        return [self.correct] if self.correct and self.check == "none" else []

    def scoring(self, scenario: Scenario | None) -> list[Scoring]:
        right = [(self.correct,)]
        return [
            self.scored(self.measure, ("choice",), right, len(self.options))
        ] * self._is_scored()

    def measures(self, phase_kind: str) -> list[Measure]:
        score = accuracy(self.measure, "Share of test items that were answered rightly.")
        return [score] * (self._is_scored() and phase_kind == "testing") + super().measures(
            phase_kind
        )

    def scores(self, answer: Answer, grades: Grades) -> dict[str, float]:
        own = {self.measure: grades["choice"]} if self._is_scored() else {}
        return own | super().scores(answer, grades)

    def problems(self, scenario: Scenario | None, phase_kind: str) -> list[str]:
        if phase_kind == "testing" and self.scenario and self.correct is None:
            return ["it tests a scenario, but has no correct answer"]
        return []

    def wants_instructions_in_view(self) -> bool:
        return self.check == "comprehension"

    def simulate(self, scenario: Scenario | None, respondent: Respondent) -> dict[str, Any]:
        options = self.options
        if self.correct:
            is_right = (
                respondent.is_right(self.measure, SIMULATED_RATE)
                if self.check == "none"
                else respondent.passes(self.check)
            )
            options = [option for option in options if (option == self.correct) == is_right]
        place = self._offered().index(respondent.rng.choice(options)) + 1
        return {"choice": place} | super().simulate(scenario, respondent)

    def _is_scored(self) -> bool:
        return self.correct is not None and self.check == "none"

    def _offered(self) -> list[str]:
        return self._with_opt_out(self.in_order(self.options))

    def _with_opt_out(self, options: list[str]) -> list[str]:
        return [*options, self.opt_out] if self.opt_out else options
