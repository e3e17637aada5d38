from typing import Any, ClassVar, Literal

from pydantic import Field

from studyplatform.stimuli.models import Scenario
from studyplatform.studies.fields import Line
from studyplatform.studies.item_types.base import Answer, Grades, Respondent, Verdict
from studyplatform.studies.item_types.inputs import Fields, Radios
from studyplatform.studies.item_types.measures import Measure, Question, Scoring, accuracy
from studyplatform.studies.item_types.task import ASK_CONFIDENCE, Task
from studyplatform.studies.words import Words

ACCURACY = accuracy(
    "prediction_accuracy", "Share of test items in which the agent's next action was picked."
)
SIMULATED_RATE = 0.45


class PredictAction(Task):
    """Say what the agent does next."""

    label: ClassVar[str] = "Predict the action"
    uses_scenario_key: ClassVar[bool] = True

    type: Literal["predict_action"]
    question: Line = Field("What does it do next?", description="Asked first.")
    ask_confidence: bool = Field(True, description=ASK_CONFIDENCE)

    def confidence_measure(self) -> str:
        return "prediction_confidence"

    def fields(self, scenario: Scenario | None, words: Words) -> Fields:
        assert scenario is not None
        labels = [words.for_action(action) for action in scenario.actions]
        action = Radios(self.question, labels, words["choose_answer"])
        return {"action": action, **super().fields(scenario, words)}

    def answer(self, cleaned: dict[str, Any], scenario: Scenario | None) -> Answer:
        assert scenario is not None
        action = scenario.actions[cleaned["action"] - 1]["key"]
        return {"action": action} | super().answer(cleaned, scenario)

    def judge(self, answer: Answer, scenario: Scenario | None, attempt: int) -> Verdict:
        return Verdict(grades={"action": answer["action"] in _right_actions(scenario)})

    def as_entered(self, answer: Answer, scenario: Scenario | None) -> dict[str, Any]:
        assert scenario is not None
        keys = [action["key"] for action in scenario.actions]
        return answer | {"action": keys.index(answer["action"]) + 1}

    def solution(self, scenario: Scenario | None, words: Words) -> list[str]:
        assert scenario is not None
        right = _right_actions(scenario)
        return [words.for_action(action) for action in scenario.actions if action["key"] in right]

    def questions(self) -> list[Question]:
        return [Question("action", self.question), *super().questions()]

    def scoring(self, scenario: Scenario | None) -> list[Scoring]:
        assert scenario is not None
        right = [(action,) for action in _right_actions(scenario)]
        return [self.scored(ACCURACY.name, ("action",), right, len(scenario.actions))]

    def measures(self, phase_kind: str) -> list[Measure]:
        return [ACCURACY, *super().measures(phase_kind)] if phase_kind == "testing" else []

    def scores(self, answer: Answer, grades: Grades) -> dict[str, float]:
        return {ACCURACY.name: grades["action"]} | super().scores(answer, grades)

    def problems(self, scenario: Scenario | None, phase_kind: str) -> list[str]:
        if scenario is None:
            return ["it needs a scenario"]
        if not scenario.answer_key or scenario.answer_key["step"]:
            return [f"its scenario {scenario.name} has no answer key for the next action"]
        return []

    def simulate(self, scenario: Scenario | None, respondent: Respondent) -> dict[str, Any]:
        assert scenario is not None
        actions = [action["key"] for action in scenario.actions]
        is_right = respondent.is_right(ACCURACY.name, SIMULATED_RATE)
        fitting = [key for key in actions if (key in _right_actions(scenario)) == is_right]
        action = actions.index(respondent.rng.choice(fitting or actions)) + 1
        return {"action": action} | super().simulate(scenario, respondent)


def _right_actions(scenario: Scenario | None) -> list[str]:
    """Publishing has made sure that there is a key."""
    assert scenario is not None
    assert scenario.answer_key is not None
    return scenario.answer_key["actions"]
