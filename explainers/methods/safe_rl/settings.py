"""Settings of the methods that make counterfactual states. Nothing heavy is imported here."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from explainers.core.errors import SettingError
from explainers.core.settings import DEVICE, SharedSettings, StrictModel

SUMMARY, ARRAYS, SHEET = FILES = ("summary.json", "counterfactuals.npz", "sheet.png")
MIN_TESTS = 3
MAX_PASSES = 12
Learned = Literal["safe-rl", "huber", "olson"]
DEFAULT_STEPS = {"safe-rl": 1_200, "huber": 6_000, "olson": 12_000}
# The 200,000 iterations of the two GANs are the critic's, which has five to the generator's one.
PAPER_STEPS = {"safe-rl": 40_000, "huber": 40_000, "olson": 200_000}


class GeneratorSettings(StrictModel):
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
    min_reaction: float = Field(
        0.05,
        ge=0,
        le=1,
        description="refuse an agent that random edits turn in a smaller share of states",
        exclude=True,  # It does not change the generator.
    )
    device: str = Field("auto", description=DEVICE, json_schema_extra={"admin": "device"})

    @model_validator(mode="after")
    def _weights_are_used(self) -> Self:
        if self.method != "safe-rl" and (self.fuse_weight, self.prediction_weight) != (1, 1):
            raise SettingError("method", f"{self.method} has no fuse or prediction loss.")
        return self

    @property
    def draws_objects(self) -> bool:
        """Whether this is the default generator, the only one that makes several passes."""
        return (self.method, self.preset) == ("safe-rl", "default")

    @property
    def max_steps(self) -> int | None:
        preset = (PAPER_STEPS if self.preset == "paper" else DEFAULT_STEPS)[self.method]
        if self.preset == "paper-small" and self.method == "safe-rl":
            preset = DEFAULT_STEPS["huber"]
        return self.steps or (None if self.minutes else preset)


class SceneSettings(StrictModel):
    max_edits: int = Field(3, ge=1, le=6, description="cars added, moved or removed at most")
    beam: int = Field(6, ge=1, le=100, description="near misses that are edited further")


class StatesSettings(SceneSettings, SharedSettings):
    """Those of `explain scene`, which the methods with a generator have too."""

    states: int = Field(200, ge=1, le=10**6, description="states to try")
    # Neither of these changes the counterfactuals, so they stay out of the run's record.
    backbone: str | None = Field(
        None,
        description="a ResNet's name or folder, to measure FID and LPIPS too",
        exclude=True,
        json_schema_extra={"admin": False},
    )
    device: str = Field(
        "auto", description=DEVICE, exclude=True, json_schema_extra={"admin": "device"}
    )

    @property
    def edits_scenes(self) -> bool:
        return True

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.testing and self.testing < MIN_TESTS:
            raise SettingError("testing", f"Balanced answers need at least {MIN_TESTS} scenarios.")
        if self.states < (wanted := sum(self.groups.values())):
            raise SettingError("states", f"{wanted} scenarios need many more states than that.")
        for name in SceneSettings.model_fields:
            if name in self.model_fields_set and not self.edits_scenes:
                raise SettingError(name, f"{name} is for scene edits. Add --with-scene to use it.")
        return self


class GeneratedStatesSettings(StatesSettings):
    generator: Path | None = Field(
        None,
        description="a folder from `train generator` (default: the shipped agent's own)",
        exclude=True,  # The record has the hash of its weights.
        json_schema_extra={"admin": "generator"},
    )
    with_scene: bool = Field(False, description="give each scenario a scene edit too")

    @property
    def edits_scenes(self) -> bool:
        return self.with_scene


class SafeRlSettings(GeneratedStatesSettings):
    passes: int = Field(
        MAX_PASSES,
        ge=1,
        le=MAX_PASSES,
        description="how often the default generator may try; 1 is as in the paper",
        exclude=True,  # The record has it with the generator.
    )
