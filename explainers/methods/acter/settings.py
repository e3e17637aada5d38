"""ACTER's settings. This module imports nothing heavy, so that forms and commands can read it."""

from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

MAX_HORIZON = 50
Baseline = Literal["highlights", "certain", "uncertain", "local_min", "local_max"]


class ActerSettings(BaseModel):
    """A task may have its own defaults for the horizon, population and generations."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    horizon: int = Field(5, ge=1, le=MAX_HORIZON, description="how many last actions may change")
    lookahead: int = Field(
        2, ge=0, le=6, description="further steps that a fix must leave survivable; 0 is the paper"
    )
    worlds: int = Field(20, ge=1, le=1000, description="resampled worlds that measure certainty")
    search: Literal["auto", "exact", "nsga2"] = Field("auto", description="the search to run")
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

    @model_validator(mode="after")
    def _leaves_a_choice(self) -> Self:
        if max(self.lock, default=0) > self.horizon:
            raise ValueError(
                f"Step {max(self.lock)} cannot be locked: the horizon is {self.horizon}"
            )
        if len(set(self.lock)) == self.horizon:
            raise ValueError("Every step is locked, so nothing could change")
        return self

    @property
    def baseline_names(self) -> list[str]:
        return [name for name in get_args(Baseline) if {name, "all"} & set(self.baselines)]
