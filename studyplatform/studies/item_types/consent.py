from typing import Any, ClassVar, Literal

from pydantic import Field

from studyplatform.stimuli.models import Scenario
from studyplatform.studies.fields import Line
from studyplatform.studies.item_types.base import Answer, BaseItem, Respondent, Verdict
from studyplatform.studies.item_types.inputs import Fields, Radios
from studyplatform.studies.item_types.measures import Question
from studyplatform.studies.outcomes import Outcome
from studyplatform.studies.words import Words


class Consent(BaseItem):
    """Declining ends the run."""

    label: ClassVar[str] = "Consent"

    type: Literal["consent"]
    question: Line = Field("Do you agree to take part?", description="Asked below the text.")
    agree: Line = Field("Yes, I agree to take part", description="The option that consents.")
    decline: Line = Field("No, I do not agree", description="The option that ends the run.")

    def can_move(self) -> bool:
        return False

    def wording(self, answer: Answer, notice: str = "") -> str:
        """All that the page said, with the platform's notice, and the option that was chosen."""
        chosen = self.agree if answer["consent"] == "agreed" else self.decline
        return "\n\n".join(filter(None, [self.title, self.text, notice, self.question, chosen]))

    def fields(self, scenario: Scenario | None, words: Words) -> Fields:
        options = [self.agree, self.decline]
        return {"consent": Radios(self.question, options, words["choose_consent"])}

    def answer(self, cleaned: dict[str, Any], scenario: Scenario | None) -> Answer:
        return {"consent": "agreed" if cleaned["consent"] == 1 else "declined"}

    def as_entered(self, answer: Answer, scenario: Scenario | None) -> dict[str, Any]:
        return {"consent": 1 if answer["consent"] == "agreed" else 2}

    def questions(self) -> list[Question]:
        return [Question("consent", self.question, ("agreed", "declined"))]

    def judge(self, answer: Answer, scenario: Scenario | None, attempt: int) -> Verdict:
        return Verdict() if answer["consent"] == "agreed" else Verdict(ends_as=Outcome.NO_CONSENT)

    def problems(self, scenario: Scenario | None, phase_kind: str) -> list[str]:
        return [] if self.text else ["it has no text to consent to"]

    def simulate(self, scenario: Scenario | None, respondent: Respondent) -> dict[str, Any]:
        return {"consent": 1}
