"""Training settings. The defaults are those of the ACTER authors' highway agent."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

# The environment configuration that `train` uses for a task when given none.
DEFAULT_ENV_CONFIGS: dict[str, dict[str, Any]] = {
    "highway": {
        "observation": {
            "type": "Kinematics",
            "vehicles_count": 15,
            "features": ["presence", "x", "y", "vx", "vy", "heading", "cos_h", "sin_h"],
            "features_range": {
                "x": [-100, 100],
                "y": [-100, 100],
                "vx": [-20, 20],
                "vy": [-20, 20],
            },
            "absolute": False,
            "order": "sorted",
        }
    }
}


class DQNSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    steps: int = Field(200_000, ge=1, description="environment steps")
    seed: int = Field(0, ge=0, lt=2**32, description="seeds the network and the episodes")
    hidden_sizes: tuple[PositiveInt, ...] = Field((256, 256), description="units in each layer")
    learning_rate: float = Field(5e-4, gt=0, description="Adam's step size")
    gamma: float = Field(0.8, ge=0, le=1, description="the discount")
    batch_size: int = Field(32, ge=1, description="transitions in an update")
    buffer_size: int = Field(15_000, ge=1, description="transitions kept for replay")
    learning_starts: int = Field(200, ge=0, description="steps before the first update")
    steps_per_update: int = Field(4, ge=1, description="steps between updates")
    target_update_steps: int = Field(50, ge=1, description="steps between target network updates")
    exploration_fraction: float = Field(0.7, gt=0, le=1, description="share in which epsilon falls")
    final_epsilon: float = Field(0.05, ge=0, le=1, description="where epsilon ends")
    validation_episodes: int = Field(200, ge=1, description="episodes that score a checkpoint")
