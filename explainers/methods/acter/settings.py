"""ACTER's settings. This module imports nothing heavy, so that forms and commands can read it."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, PositiveInt, ValidationInfo, model_validator

from explainers.core.errors import SettingError
from explainers.core.scenario import MAX_DECISIONS
from explainers.core.settings import SharedSettings, Situation

EXPLANATIONS = "explanations.jsonl"
MAX_HORIZON = 50
EPISODES = 100
MOST_NEEDED_EPISODES = {False: 200_000, True: 5_000}  # By whether the search hands back.
OF_THE_PAPER = (
    *("search", "horizon", "lookahead", "population", "generations"),
    *("options", "lock", "baselines"),
)
"""Whoever gives one of these settings gets the paper's search, unless they ask for hand-back."""
Baseline = Literal["highlights", "certain", "uncertain", "local_min", "local_max"]


class ActerSettings(SharedSettings):
    """A task may have its own defaults for the horizon, population and generations."""

    scenarios: int | None = Field(None, ge=1, le=10**6, description="keep at most this many")
    episodes: int | None = Field(
        None,
        ge=1,
        le=10**6,
        description="default: as many as the training and test scenarios need; "
        f"without those, {EPISODES}",
    )
    horizon: int = Field(5, ge=1, le=MAX_HORIZON, description="how many last actions may change")
    lookahead: int = Field(
        2, ge=0, le=6, description="further steps that a fix must leave survivable; 0 is the paper"
    )
    worlds: int = Field(20, ge=1, le=1000, description="resampled worlds that measure certainty")
    search: Literal["auto", "exact", "nsga2", "hand-back"] = Field(
        "auto", description="the search to run"
    )
    population: int = Field(50, ge=4, le=1000, description="NSGA-II's population")
    generations: int = Field(5, ge=1, le=1000, description="NSGA-II's generations")
    options: int | None = Field(
        None, ge=1, le=100, description="give up to this many counterfactuals, not the whole front"
    )
    lock: tuple[PositiveInt, ...] = Field(
        (), description="steps that must not change, counted from 1 as in the output"
    )
    forbid: tuple[str | int, ...] = Field((), description="actions never to use as a replacement")
    baselines: tuple[Literal[Baseline, "all"], ...] = Field((), description="baselines to run too")

    @model_validator(mode="before")
    @classmethod
    def _with_task_defaults(cls, given: Any, info: ValidationInfo) -> Any:
        situation = info.context or Situation()
        is_papers = given.get("search", "auto") != "hand-back" and any(
            given.get(name) not in (None, "auto", (), []) for name in OF_THE_PAPER
        )
        is_for_study = given.get("training") or given.get("testing")
        if is_for_study and given.get("search", "auto") == "auto" and not given.get("baselines"):
            is_papers = False
        suits = situation.has_own_pictures and (situation.suits_hand_back or is_for_study)
        if given.get("search") == "hand-back" or situation.is_paced or (suits and not is_papers):
            search = "hand-back" if given.get("search", "auto") == "auto" else given["search"]
            return {"horizon": situation.decisions, **given, "search": search}
        return {**(situation.task_defaults or {}), **given}

    @model_validator(mode="after")
    def _fit_together(self, info: ValidationInfo) -> Self:
        situation = info.context or Situation(task_defaults={})
        if situation.renders and self.horizon > MAX_DECISIONS:
            raise SettingError(
                "horizon",
                f"A clip can show {MAX_DECISIONS} decisions legibly, not {self.horizon}. "
                "Shorten the horizon, or turn rendering off (--no-render).",
            )
        if situation.is_paced and not self.hands_back:
            raise SettingError("search", "Only hand-back searches decisions of several steps.")
        if self.hands_back and self.baselines:
            raise SettingError("baselines", "The baselines go with the paper's search of steps.")
        if self.groups and (self.lock or self.forbid):
            raise SettingError(
                "lock" if self.lock else "forbid",
                "Participants may change any step to any action, so training and test scenarios "
                "cannot be chosen with steps locked or actions forbidden.",
            )
        # A task other than the highway may have a horizon of its own, known once it is loaded.
        is_known = situation.task_defaults is not None or situation.task_name == "highway"
        horizon = self.horizon if is_known or "horizon" in self.model_fields_set else MAX_HORIZON
        if (last := max(self.lock, default=0)) > horizon:
            raise SettingError("lock", f"Step {last} cannot be locked: the horizon is {horizon}.")
        if len(set(self.lock)) == horizon:
            raise SettingError("lock", "Every step is locked, so nothing could change.")
        return self

    @property
    def hands_back(self) -> bool:
        return self.search == "hand-back"

    @property
    def counts_steps(self) -> bool:
        return not self.hands_back

    @property
    def plays_until_enough(self) -> bool:
        return bool(self.groups) and not self.episodes

    @property
    def seeds(self) -> range:
        count = self.episodes or (
            MOST_NEEDED_EPISODES[self.hands_back] if self.groups else EPISODES
        )
        return range(self.seed, self.seed + count)

    @property
    def baseline_names(self) -> list[str]:
        return [name for name in get_args(Baseline) if {name, "all"} & set(self.baselines)]
