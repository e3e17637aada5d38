"""A study's rows are its draft. Publishing copies them into a `Version`, a single document.

A version therefore has no rows that an inline, a bulk action or drag-sorting could change.
A draft may be wrong for a while, as when two rows trade keys; publishing is what refuses it.
"""

from functools import lru_cache
from typing import Any, get_args

import pydantic
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string

from analysis import plan
from studyplatform import quick_queries
from studyplatform.accounts.teams import Owned, team_of
from studyplatform.refusal import Refusal
from studyplatform.stimuli.models import StimulusSet
from studyplatform.studies import definition
from studyplatform.studies.complaints import complaints, place_in
from studyplatform.studies.fields import KEY_PATTERN, KEY_RULE
from studyplatform.studies.item_types import ITEM_TYPES
from studyplatform.studies.layout import Layout
from studyplatform.studies.recruiters import RECRUITERS


def random_code() -> str:
    return get_random_string(8, "ABCDEFGHJKLMNPQRSTUVWXYZ23456789")


def item_type_choices() -> list[tuple[str, str]]:
    return [(name, item_type.label) for name, item_type in ITEM_TYPES.items()]


def recruiter_choices() -> list[tuple[str, str]]:
    return [(name, recruiter.title) for name, recruiter in RECRUITERS.items()]


def _choices(*names: str) -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ").capitalize()) for name in names]


def _key_field(*name: str, **options: Any) -> "models.CharField[str, str]":
    validators = [RegexValidator(KEY_PATTERN, KEY_RULE)]
    return models.CharField(*name, max_length=50, validators=validators, **options)


def _list_field(help_text: str, name: str | None = None) -> Any:
    return models.JSONField(name, default=list, blank=True, help_text=f"{help_text} Use commas.")


def _code_field(name: str) -> "models.CharField[str, str]":
    validators = [RegexValidator(definition.CODE_PATTERN, "Use letters, digits, _ and - only.")]
    return models.CharField(name, max_length=40, default=random_code, validators=validators)


def _url_field(name: str) -> "models.CharField[str, str]":
    validators = [RegexValidator(definition.URL_PATTERN, "Enter an address that begins https://.")]
    return models.CharField(name, max_length=500, blank=True, validators=validators)


def _pixels_field(
    name: str, help_text: str
) -> "models.PositiveIntegerField[int | None, int | None]":
    validators = [MinValueValidator(1), MaxValueValidator(definition.MAX_SCREEN_PX)]
    return models.PositiveIntegerField(
        name, null=True, blank=True, validators=validators, help_text=help_text
    )


class Study(Owned):
    class State(models.TextChoices):
        NEW = "new", "Not yet open"
        PILOT = "pilot", "Running a pilot"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.CharField(
        max_length=50,
        unique=True,
        validators=[RegexValidator(definition.SLUG_PATTERN, "Use a-z, digits and - only.")],
        help_text="The last part of the participants' link.",
    )
    title = models.CharField(max_length=200, help_text="Participants see this.")
    summary = models.TextField(blank=True, help_text="Markdown, for the first page.")
    stimulus_set = models.ForeignKey(StimulusSet, models.PROTECT, null=True, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.NEW)
    design = models.CharField(
        max_length=10,
        choices=[(name, f"{name.capitalize()} subjects") for name in get_args(definition.Design)],
        default="between",
        help_text="Within subjects, everyone sees all conditions, in an order from a Latin square.",
    )
    quota_per_order = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Within subjects only."
    )
    language = models.CharField(
        max_length=35,
        default="en",
        validators=[
            RegexValidator(definition.LANGUAGE_PATTERN, "Enter a tag such as de or pt-BR.")
        ],
        help_text="A tag such as de, pt-BR or ar. The direction of writing follows from it.",
    )
    words = models.JSONField(default=dict, blank=True)

    recruiter = models.CharField(max_length=30, choices=recruiter_choices, default="open")
    id_parameter = models.CharField(
        "ID parameter",
        max_length=40,
        blank=True,
        validators=[RegexValidator(definition.CODE_PATTERN, "Use letters, digits, _ and - only.")],
        help_text="Only if the recruiter's usual name for it in the link has been changed.",
    )
    shared_computers = models.BooleanField(
        default=False, help_text="The last page gets a button that starts the next participant."
    )
    code_completed = _code_field("code for completing")
    code_no_consent = _code_field("code for not consenting")
    code_screened_out = _code_field("code for failing the quiz")
    code_failed_attention = _code_field("code for failing attention checks")
    code_incompatible_device = _code_field("code for an incompatible device")
    return_url_completed = _url_field("return address for completing")
    return_url_no_consent = _url_field("return address for not consenting")
    return_url_screened_out = _url_field("return address for failing the quiz")
    return_url_failed_attention = _url_field("return address for failing attention checks")
    return_url_incompatible_device = _url_field("return address for an incompatible device")
    min_screen_width = _pixels_field(
        "least screen width",
        "In CSS pixels. Phones have about 400, tablets 750 to 1,200, and laptops 1,280 or more.",
    )
    min_screen_height = _pixels_field("least screen height", "Small laptops have 720.")
    needs_video = models.BooleanField(
        "video must play",
        default=False,
        help_text="A short test clip must play before a place is given.",
    )
    record_quality_signs = models.BooleanField(
        "record pasting and signs of automation",
        default=False,
        help_text="For the flags in the monitor and the export. The consent page then lists what "
        "is recorded.",
    )
    dropout_minutes = models.PositiveIntegerField(
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(10_080)],
        help_text="After this long without activity, a participant's place reopens.",
    )
    attention_failures_to_exclude = models.PositiveSmallIntegerField(
        default=2, validators=[MinValueValidator(1), MaxValueValidator(100)]
    )
    alpha = models.FloatField("significance level", default=0.05)
    correction = models.CharField(
        max_length=30,
        choices=[(name, name.title()) for name in plan.CORRECTIONS],
        default="holm",
        help_text="Applied within each family of hypotheses.",
    )
    demographics = _list_field("Ratings or choice items that describe the sample, by key.")

    class Meta:
        ordering = ["title"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("admin:studies_overview", args=[self.pk])

    def latest_version(self) -> "Version | None":
        """Without its document, which is read when it is asked for."""
        numbers = quick_queries.values(Version, ("number",), study_id=self.pk)
        if not numbers:
            return None
        names = tuple(f.attname for f in Version._meta.concrete_fields if f.name != "document")
        version = quick_queries.fetch(Version, names, study_id=self.pk, number=max(numbers)[0])
        if version:
            version.study = self
        return version


class Condition(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="conditions")
    key = _key_field(help_text="Its name in the export. Participants never see it.")
    label = models.CharField(max_length=200, blank=True)
    role = models.CharField(
        max_length=200,
        default=definition.PLAIN_ROLE,
        help_text="Which of a scenario's stimuli it sees outside testing.",
    )
    quota = models.PositiveIntegerField(null=True, blank=True, validators=[MinValueValidator(1)])
    weight = models.PositiveSmallIntegerField(
        default=1,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="With 2 and 1, the first gets twice as many.",
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.key


class Phase(models.Model):
    seen_by = team_of("study")

    study = models.ForeignKey(Study, models.CASCADE, related_name="phases")
    position = models.PositiveIntegerField(default=0)
    key = _key_field()
    kind = models.CharField(max_length=20, choices=_choices(*get_args(definition.PhaseKind)))
    title = models.CharField(max_length=200, blank=True, help_text="Participants see this.")
    # Keys, not a relation: deleting a condition must not quietly open its phases to everyone.
    conditions = models.JSONField(default=list, blank=True)
    repeat = models.CharField(
        max_length=10,
        choices=[
            ("no", "No"),
            ("same", "In each condition, with the same items"),
            ("split", "In each condition, with its share of the scenarios"),
        ],
        default="no",
        help_text="Within subjects only.",
    )
    shuffle = models.BooleanField(
        default=False, help_text="Scenarios and questions trade places. Texts and checks stay put."
    )
    feedback = models.BooleanField(default=False, help_text="Show the right answer after each.")
    must_watch = models.BooleanField(
        "required viewing",
        default=False,
        help_text="Clips must be played to the end, and sliders moved.",
    )
    explained = models.BooleanField(
        "explanations in testing",
        default=False,
        help_text="A testing phase shows each condition its own role, and not the plain one.",
    )
    pre_test = models.BooleanField(
        "pre-test",
        default=False,
        help_text="Its measures are kept apart from the test's: their names start with pretest_.",
    )

    class Meta:
        ordering = ["position", "id"]

    def __str__(self) -> str:
        return self.key


class Item(models.Model):
    seen_by = team_of("phase__study")

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="items")
    position = models.PositiveIntegerField(default=0)
    key = _key_field(help_text="Its name in the export.")
    type = models.CharField(max_length=30, choices=item_type_choices)
    title = models.CharField(max_length=200, blank=True, help_text="The page's heading.")
    text = models.TextField(blank=True, help_text="Markdown.")
    scenario = models.CharField(max_length=200, blank=True, help_text="What to show, if anything.")
    role = models.CharField(
        max_length=200, blank=True, help_text="Leave empty for the condition's; in testing, plain."
    )
    as_slider = models.BooleanField(
        default=False, help_text="Where a role has a clip and a slider's pictures, show the slider."
    )
    keep_with_previous = models.BooleanField(
        default=False, help_text="Shuffling and splitting keep it after the item before it."
    )
    settings = models.JSONField(default=dict)

    class Meta:
        ordering = ["position", "id"]

    def __str__(self) -> str:
        return self.key


class PlanRow(models.Model):
    """Its fields are the settings of the class of the same name in `analysis.plan`."""

    class Meta:
        abstract = True
        ordering = ["id"]


class Hypothesis(PlanRow):
    study = models.ForeignKey(Study, models.CASCADE, related_name="hypotheses")
    measure = models.CharField(max_length=120, help_text="A column of the export, or a scale.")
    groups = _list_field("Two or more to compare; in the other tests, those to pool.", "conditions")
    alternative = models.CharField(
        max_length=10,
        choices=_choices(*plan.ALTERNATIVES),
        default="two-sided",
        help_text="Said of the first condition, or of the measure.",
    )
    family = models.CharField(
        max_length=120, default="primary", help_text="The correction applies within a family."
    )
    paired_with = _list_field("Other measures, to compare within participants.")
    against = models.CharField(
        max_length=30, blank=True, help_text="chance, best_constant or a number."
    )
    margin = models.FloatField(
        null=True, blank=True, help_text="Tests equivalence within this rank-biserial r."
    )
    effect = models.FloatField(null=True, blank=True, help_text="The r to assume for power.")

    class Meta(PlanRow.Meta):
        verbose_name_plural = "hypotheses"

    def __str__(self) -> str:
        return self.measure


class Scale(PlanRow):
    study = models.ForeignKey(Study, models.CASCADE, related_name="scales")
    key = _key_field(help_text="The new measure's name.")
    label = models.CharField(max_length=200, blank=True)
    items = _list_field("The ratings whose mean it is.")
    reverse = _list_field("Those of the items that are worded the other way round.")
    min_answered = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Empty: all.")

    def __str__(self) -> str:
        return self.key


class Exclusion(PlanRow):
    study = models.ForeignKey(Study, models.CASCADE, related_name="exclusions")
    measure = models.CharField(max_length=120, help_text="A measure, an item, or duration_s.")
    below = models.FloatField(null=True, blank=True)
    above = models.FloatField(null=True, blank=True)
    equals = _list_field("Answers that exclude.")
    reason = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return self.measure


class Calibration(PlanRow):
    study = models.ForeignKey(Study, models.CASCADE, related_name="calibrations")
    key = _key_field(default="calibration", help_text="Begins the names of its measures.")
    confidence = _list_field("A confidence measure, a rating or a choice item.")
    correct = _list_field("An accuracy for each confidence.")
    range = _list_field("The ends of the confidence scale, if not its own.")

    def __str__(self) -> str:
        return self.key


class UnreadableVersion(Refusal):
    """A plug-in that a published version uses is gone, broken or changed."""


class Version(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    document = models.JSONField()
    digest = models.CharField(max_length=64)
    stimulus_set = models.ForeignKey(StimulusSet, models.PROTECT, null=True)
    published_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["study", "number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_version_per_number")
        ]

    def __str__(self) -> str:
        return f"Version {self.number}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise Refusal("A published version cannot be changed. Publish the draft instead.")
        super().save(*args, **kwargs)

    @property
    def definition(self) -> definition.StudyDefinition:
        return self.layout.definition

    @property
    def layout(self) -> Layout:
        return _layout(self.pk, self.digest, self.stimulus_set_id)


@lru_cache(maxsize=64)
def _layout(pk: int, digest: str, stimulus_set_id: int | None) -> Layout:
    """Neither a version nor its stimuli ever change, so a process reads them once."""
    version = Version.objects.get(pk=pk)
    try:
        return Layout(definition.StudyDefinition.model_validate(version.document), stimulus_set_id)
    except pydantic.ValidationError as error:
        where, what = next(complaints(error))
        which = f"{version} of the study {version.study.slug!r}"
        place = place_in(version.document, where)
        raise UnreadableVersion(f"{which} cannot be read. {place}: {what}.") from error
