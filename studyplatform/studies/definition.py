"""A whole study as one checked document: what a YAML file holds and what a version freezes."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Union
from urllib.parse import quote

from pydantic import AfterValidator, Field, field_validator

from analysis.plan import Plan
from studyplatform.studies.fields import Key, Line, Markdown, Part, Title
from studyplatform.studies.item_types import ITEM_TYPES, BaseItem
from studyplatform.studies.outcomes import Outcome
from studyplatform.studies.recruiters import CODE_BLANK, ID_BLANK, RECRUITERS, SONA_BLANK
from studyplatform.studies.words import check_blanks, check_name

PLAIN_ROLE = "plain"
SLUG_PATTERN = r"^[a-z0-9][a-z0-9-]*$"
CODE_PATTERN = r"^[A-Za-z0-9_-]*$"
URL_PATTERN = r"^(https://[^\s/?#\x00]+[^\s\x00]*)?$"
LANGUAGE_PATTERN = r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$"
MAX_ITEMS_IN_PHASE = 500
MAX_SCREEN_PX = 4000

PhaseKind = Literal["consent", "instructions", "training", "testing", "likert", "debrief"]
Repeat = Literal["no", "same", "split"]
Design = Literal["between", "within"]
Code = Annotated[str, Field(max_length=40, pattern=CODE_PATTERN)]
Url = Annotated[str, Field(max_length=500, pattern=URL_PATTERN)]
Quota = Annotated[int, Field(ge=1, le=1_000_000)]
Pixels = Annotated[int, Field(ge=1, le=MAX_SCREEN_PX)]
WordsName = Annotated[Title, AfterValidator(check_name)]
AnyItem: Any = Annotated[Union[*ITEM_TYPES.values()], Field(discriminator="type")]


class ConditionDefinition(Part):
    key: Key
    label: Title = ""
    role: Title = PLAIN_ROLE
    quota: Quota | None = None
    weight: int = Field(1, ge=1, le=100)


class PhaseDefinition(Part):
    key: Key
    kind: PhaseKind
    title: Title = ""
    conditions: list[Key] = []
    repeat: Repeat = "no"
    shuffle: bool = False
    feedback: bool = False
    must_watch: bool = False
    explained: bool = False
    pre_test: bool = False
    items: list[AnyItem] = Field([], max_length=MAX_ITEMS_IN_PHASE)

    def is_for(self, condition: str) -> bool:
        return not self.conditions or condition in self.conditions

    def default_role(self, condition: ConditionDefinition | None) -> str:
        is_plain = self.kind == "testing" and not self.explained
        return PLAIN_ROLE if condition is None or is_plain else condition.role

    def measure_name(self, name: str) -> str:
        """A pre-test's scores are kept apart from those of the test."""
        return f"pretest_{name}" if self.pre_test else name

    def units(self) -> list[list[BaseItem]]:
        """Runs of items that shuffling and splitting keep together."""
        units: list[list[BaseItem]] = []
        for item in self.items:
            if units and item.follows_on():
                units[-1].append(item)
            else:
                units.append([item])
        return units


class Recruitment(Part):
    recruiter: str = "open"
    id_parameter: Code = ""
    codes: dict[Outcome, Code] = {}
    return_urls: dict[Outcome, Url] = {}
    shared_computers: bool = False
    dropout_minutes: int = Field(30, ge=1, le=10_080)
    attention_failures_to_exclude: int = Field(2, ge=1, le=100)
    min_screen_width: Pixels | None = None
    min_screen_height: Pixels | None = None
    needs_video: bool = False
    record_quality_signs: bool = False

    @field_validator("recruiter")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in RECRUITERS:
            raise ValueError(f"the recruiter must be one of {', '.join(RECRUITERS)}")
        return name

    @property
    def checks_devices(self) -> bool:
        """Whether a newcomer's screen or video is tested before they get a place."""
        return bool(self.min_screen_width or self.min_screen_height or self.needs_video)

    def return_url(self, outcome: Outcome, recruiter_id: str) -> str:
        """Empty if there is none, or if it needs an ID that has been erased."""
        url = self.return_urls.get(outcome) or RECRUITERS[self.recruiter].return_url
        url = url.replace(f"={SONA_BLANK}", f"={ID_BLANK}")
        if ID_BLANK in url and not recruiter_id:
            return ""
        return url.replace(CODE_BLANK, self.codes[outcome]).replace(ID_BLANK, quote(recruiter_id))

    def without_secrets(self) -> "Recruitment":
        """Whoever has a code or a return address can claim payment."""
        return self.model_copy(update={"codes": {}, "return_urls": {}})


class StudyDefinition(Part):
    format_version: int = Field(ge=1, le=1)
    slug: str = Field(pattern=SLUG_PATTERN, max_length=50)
    title: Annotated[Line, Field(max_length=200)]
    summary: Markdown = ""
    language: str = Field("en", pattern=LANGUAGE_PATTERN, max_length=35)
    stimulus_set: str = Field("", pattern=r"^([0-9a-f]{64})?$")
    design: Design = "between"
    quota_per_order: Quota | None = None
    conditions: list[ConditionDefinition] = Field([], max_length=50)
    phases: list[PhaseDefinition] = Field([], max_length=100)
    recruitment: Recruitment = Recruitment()
    analysis: Plan = Plan()
    words: dict[WordsName, Annotated[Markdown, Field(min_length=1)]] = Field({}, max_length=5000)

    @field_validator("words")
    @classmethod
    def _has_known_blanks(cls, words: dict[str, str]) -> dict[str, str]:
        for name, text in words.items():
            check_blanks(name, text)
        return words

    @property
    def tells_signs_on_entry(self) -> bool:
        """Whether the first page must say what is recorded, as someone may see no consent page."""
        asking = (phase for phase, item in self.pages() if item.type == "consent")
        is_asked = any(not phase.conditions for phase in asking)
        return self.recruitment.record_quality_signs and not is_asked

    def pages(self) -> Iterator[tuple[PhaseDefinition, BaseItem]]:
        """Every item with its phase, as authored. `Layout` says who sees which, and how often."""
        return ((phase, item) for phase in self.phases for item in phase.items)
