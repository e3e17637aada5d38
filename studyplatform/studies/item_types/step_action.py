from typing import Any, ClassVar, Literal

from django import forms
from pydantic import Field

from studyplatform.stimuli.models import Scenario
from studyplatform.studies.fields import Line
from studyplatform.studies.item_types.base import Answer, Grades, Respondent, Verdict
from studyplatform.studies.item_types.inputs import Fields, Radios
from studyplatform.studies.item_types.measures import Measure, Question, Scoring, accuracy
from studyplatform.studies.item_types.task import ASK_CONFIDENCE, Task
from studyplatform.studies.words import Words

IDENTIFICATION = accuracy(
    "identification_accuracy", "Share of test items in which the step at fault was picked."
)
CORRECTION = accuracy(
    "correction_accuracy",
    "Share of test items in which the step and a right replacement were both picked.",
)
SIMULATED_CORRECTION_RATE = 0.18
SIMULATED_STEP_ONLY_RATE = 0.3  # Of the rest, the share in which the step is still found.


class StepAction(Task):
    """Pick the step to change, then its replacement."""

    label: ClassVar[str] = "Step and action"
    template: ClassVar[str] = "step_action"
    uses_scenario_key: ClassVar[bool] = True

    type: Literal["step_action"]
    step_question: Line = Field("Which decision would you change?", description="Asked first.")
    action_question: Line = Field("What should it have been instead?", description="Asked second.")
    ask_confidence: bool = Field(True, description=ASK_CONFIDENCE)

    def confidence_measure(self) -> str:
        return "answer_confidence"

    def fields(self, scenario: Scenario | None, words: Words) -> Fields:
        assert scenario is not None
        labels = [words.for_action(action) for action in scenario.actions]
        steps = [
            labels[number - 1]
            + (f" ({step['note']})" if step.get("mixed") and step["note"] else "")
            for number, step in zip(_taken(scenario), scenario.steps, strict=True)
        ]
        return {
            "step": Radios(self.step_question, steps, words["choose_step"], "timeline"),
            "action": Radios(self.action_question, labels, words["choose_answer"], "scale actions"),
            **super().fields(scenario, words),
        }

    def form(self, scenario: Scenario | None, words: Words, data: Any = None) -> forms.Form:
        assert scenario is not None
        form = StepActionForm(data, _unchanged(scenario), words["choose_other_action"])
        form.fields.update(self.fields(scenario, words))
        return form

    def answer(self, cleaned: dict[str, Any], scenario: Scenario | None) -> Answer:
        assert scenario is not None
        action = scenario.actions[cleaned["action"] - 1]["key"]
        return {"step": cleaned["step"], "action": action} | super().answer(cleaned, scenario)

    def judge(self, answer: Answer, scenario: Scenario | None, attempt: int) -> Verdict:
        fixes = _fixes(scenario)
        identified = any(step == answer["step"] for step, _ in fixes)
        corrected = (answer["step"], answer["action"]) in fixes
        return Verdict(grades={"step": identified, "action": corrected})

    def as_entered(self, answer: Answer, scenario: Scenario | None) -> dict[str, Any]:
        assert scenario is not None
        keys = [action["key"] for action in scenario.actions]
        return answer | {"action": keys.index(answer["action"]) + 1}

    def solution(self, scenario: Scenario | None, words: Words) -> list[str]:
        assert scenario is not None
        fixes = _fixes(scenario)
        return [
            words.fill("right_fix", step=step, action=words.for_action(action))
            for step in _steps_at_fault(scenario)
            for action in scenario.actions
            if (step, action["key"]) in fixes
        ]

    def questions(self) -> list[Question]:
        return [
            Question("step", self.step_question, is_numbered=True),
            Question("action", self.action_question),
            *super().questions(),
        ]

    def scoring(self, scenario: Scenario | None) -> list[Scoring]:
        assert scenario is not None
        steps, at_fault = len(scenario.steps), [(step,) for step in _steps_at_fault(scenario)]
        changes = sum(len(scenario.actions) - bool(number) for number in _unchanged(scenario))
        return [
            self.scored(IDENTIFICATION.name, ("step",), at_fault, steps),
            self.scored(CORRECTION.name, ("step", "action"), [*_fixes(scenario)], changes),
        ]

    def measures(self, phase_kind: str) -> list[Measure]:
        if phase_kind != "testing":
            return []
        return [IDENTIFICATION, CORRECTION, *super().measures(phase_kind)]

    def scores(self, answer: Answer, grades: Grades) -> dict[str, float]:
        own = {IDENTIFICATION.name: grades["step"], CORRECTION.name: grades["action"]}
        return own | super().scores(answer, grades)

    def problems(self, scenario: Scenario | None, phase_kind: str) -> list[str]:
        if scenario is None:
            return ["it needs a scenario"]
        if not scenario.answer_key or not scenario.answer_key["step"]:
            return [f"its scenario {scenario.name} has no answer key for a step"]
        return []

    def simulate(self, scenario: Scenario | None, respondent: Respondent) -> dict[str, Any]:
        assert scenario is not None
        fixes, at_fault, choose = _fixes(scenario), _steps_at_fault(scenario), respondent.rng.choice
        # Correction is drawn first, so that an effect planted on it is not capped by the step.
        corrects = respondent.is_right(CORRECTION.name, SIMULATED_CORRECTION_RATE)
        identifies = respondent.is_right(IDENTIFICATION.name, SIMULATED_STEP_ONLY_RATE) or corrects
        steps = range(1, len(scenario.steps) + 1)
        step = choose([s for s in steps if (s in at_fault) == identifies] or steps)
        actions = [action["key"] for action in scenario.actions]
        same = _unchanged(scenario)[step - 1]
        others = [action for number, action in enumerate(actions, start=1) if number != same]
        action = choose([a for a in others if ((step, a) in fixes) == corrects] or others)
        own = {"step": step, "action": actions.index(action) + 1}
        return own | super().simulate(scenario, respondent)


class StepActionForm(forms.Form):
    def __init__(self, data: Any, taken: list[int], unchanged: str) -> None:
        super().__init__(data)
        self.taken, self._unchanged = taken, unchanged

    def clean(self) -> None:
        step, action = self.cleaned_data.get("step"), self.cleaned_data.get("action")
        if step and action == self.taken[step - 1]:
            self.add_error("action", self._unchanged)


def _taken(scenario: Scenario) -> list[int]:
    """The number of the action at each step."""
    keys = [action["key"] for action in scenario.actions]
    return [keys.index(step["action"]) + 1 for step in scenario.steps]


def _unchanged(scenario: Scenario) -> list[int]:
    """At each step, the number of the action that would change nothing. 0 if each would."""
    pairs = zip(_taken(scenario), scenario.steps, strict=True)
    return [0 if step.get("mixed") else number for number, step in pairs]


def _fixes(scenario: Scenario | None) -> list[tuple[int, str]]:
    """Each right change, as its step and its action. Publishing has made sure that there is one."""
    assert scenario is not None
    return [(step, action) for step, action in scenario.answers if step]


def _steps_at_fault(scenario: Scenario) -> list[int]:
    return sorted({step for step, _ in _fixes(scenario)})
