"""Settings of the methods that make counterfactual states. Nothing heavy is imported here."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Learned = Literal["safe-rl", "huber", "olson"]
DEFAULT_STEPS = {"safe-rl": 6_000, "huber": 2_500, "olson": 15_000}
# The 200,000 iterations of the two GANs are the critic's, which has five to the generator's one.
PAPER_STEPS = {"safe-rl": 40_000, "huber": 40_000, "olson": 200_000}
DEVICE = "cpu, cuda, cuda:N or mps; auto takes a GPU if there is one"


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class GeneratorSettings(_Settings):
    method: Learned = Field("safe-rl", description="SAFE-RL, or one of its baselines")
    preset: Literal["default", "paper", "paper-small"] = Field(
        "default", description="paper needs a GPU; paper-small is its design at a CPU's size"
    )
    steps: int | None = Field(None, ge=1, description="updates (default: the preset's)")
    minutes: float | None = Field(None, gt=0, description="stop after this long instead")
    states: int = Field(30_000, ge=10, le=10**7, description="the size of the dataset")
    seed: int = Field(0, ge=0, lt=2**32, description="seeds the networks and the batches")
    batch_size: int | None = Field(None, ge=2, le=4096, description="states in an update")
    learning_rate: float | None = Field(None, gt=0, description="the optimisers' step size")
    fuse_weight: float = Field(1.0, ge=0, description="the cost of changing what is not salient")
    prediction_weight: float = Field(1.0, ge=0, description="of predicting the new saliency")
    device: str = Field("auto", description=DEVICE)

    @model_validator(mode="after")
    def _weights_are_used(self) -> Self:
        if self.method != "safe-rl" and (self.fuse_weight, self.prediction_weight) != (1, 1):
            raise ValueError(f"{self.method} has no fuse or prediction loss")
        return self

    @property
    def max_steps(self) -> int | None:
        preset = (PAPER_STEPS if self.preset == "paper" else DEFAULT_STEPS)[self.method]
        if self.preset == "paper-small" and self.method == "safe-rl":
            preset = DEFAULT_STEPS["huber"]
        return self.steps or (None if self.minutes else preset)


class SceneSettings(_Settings):
    max_edits: int = Field(3, ge=1, le=6, description="cars added, moved or removed at most")
    beam: int = Field(6, ge=1, le=100, description="near misses that are edited further")
