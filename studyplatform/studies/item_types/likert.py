from typing import Any, ClassVar, Literal

from pydantic import Field

from studyplatform.stimuli.models import Scenario
from studyplatform.studies.fields import Key, Line, Part, Title
from studyplatform.studies.item_types.base import Answer, BaseItem, Grades, Respondent
from studyplatform.studies.item_types.inputs import Fields, Radios
from studyplatform.studies.item_types.measures import Measure, Question, label_of
from studyplatform.studies.item_types.task import Points
from studyplatform.studies.words import Words

AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]


class Statement(Part):
    key: Key
    text: Line
    reversed: bool = False


class Likert(BaseItem):
    """Statements rated on one scale. Each is a measure, named by its key.

    An answer is kept as it was given. It is the measure of a reversed statement that is turned.
    """

    label: ClassVar[str] = "Ratings"

    type: Literal["likert"]
    statements: list[Statement] = Field(
        min_length=1,
        max_length=30,
        description="One on each line, as “column_name: statement”, or “column_name (reversed): "
        "statement” if agreeing is to score low.",
    )
    scale: Points = AGREEMENT
    opt_out: Title = Field("", description="A last option, such as “Prefer not to say”.")
    shuffle_statements: bool = Field(False, description="Each participant gets their own order.")

    def shuffled_entries(self) -> int:
        return len(self.statements) * self.shuffle_statements

    def fields(self, scenario: Scenario | None, words: Words) -> Fields:
        options = [*self.scale, self.opt_out] if self.opt_out else self.scale
        layout = "scale with-opt-out" if self.opt_out else "scale"
        return {
            name: Radios(statement.text, options, words["choose_rating"], layout)
            for name, statement in self._by_field().items()
        }

    def answer(self, cleaned: dict[str, Any], scenario: Scenario | None) -> Answer:
        return {
            statement.key: cleaned[name] if cleaned[name] <= len(self.scale) else None
            for name, statement in self._by_field().items()
        }

    def as_entered(self, answer: Answer, scenario: Scenario | None) -> dict[str, Any]:
        opted_out = len(self.scale) + 1
        return {name: answer[s.key] or opted_out for name, s in self._by_field().items()}

    def questions(self) -> list[Question]:
        return [Question(s.key, s.text, tuple(self.scale), True) for s in self.statements]

    def measures(self, phase_kind: str) -> list[Measure]:
        return [
            Measure(
                statement.key,
                "rating",
                label_of(statement.key),
                statement.text,
                minimum=1,
                maximum=len(self.scale),
                value_labels=tuple(self.scale[::-1] if statement.reversed else self.scale),
                is_reversed=statement.reversed,
            )
            for statement in self.statements
        ]

    def scores(self, answer: Answer, grades: Grades) -> dict[str, float]:
        given = (s for s in self.statements if answer.get(s.key) is not None)
        return {s.key: self._turned(s, answer[s.key]) for s in given}

    def simulate(self, scenario: Scenario | None, respondent: Respondent) -> dict[str, Any]:
        scores = {s.key: respondent.rates(s.key, len(self.scale)) for s in self.statements}
        return {name: self._turned(s, scores[s.key]) for name, s in self._by_field().items()}

    def _turned(self, statement: Statement, point: int) -> int:
        return len(self.scale) + 1 - point if statement.reversed else point

    def _by_field(self) -> dict[str, Statement]:
        """Fields are numbered, because a column's name could tell what is being tested."""
        return {f"rating-{n}": s for n, s in enumerate(self.in_order(self.statements), start=1)}
