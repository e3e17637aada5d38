"""ACTER's settings. This module imports nothing heavy, so that forms and commands can read it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ActerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    horizon: int = Field(5, ge=1, le=10, description="how many of the last actions may change")
    lookahead: int = Field(
        2, ge=0, le=6, description="further steps that a fix must leave survivable; 0 is the paper"
    )
    worlds: int = Field(20, ge=1, le=1000, description="resampled worlds that measure certainty")
    search: Literal["auto", "nsga2"] = Field("auto", description="the search to run")
    population: int = Field(50, ge=4, le=1000, description="NSGA-II's population")
    generations: int = Field(5, ge=1, le=1000, description="NSGA-II's generations")
