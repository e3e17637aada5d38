"""Settings for training a pixel agent, and what each task and algorithm starts from."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from explainers.core.settings import DEVICE

DEFAULT_STEPS = 500_000
FINAL_RATE_SHARE = 0.05
IMITATION_SHARE = 0.8
"""Of `minutes`. The rest goes to reinforcement learning."""

# Channels, kernel, stride and padding of each convolution, and the widths of the dense layers.
# "nature" is Stable-Baselines3's CnnPolicy as it comes; "small" does a fifth of its work.
NETWORKS: dict[str, dict[str, Any]] = {
    "small": {
        "convolutions": ((16, 4, 4, 0), (32, 4, 2, 1), (16, 3, 1, 1)),
        "features": 128,
        "hidden": (128,),
        "input_centre": 0.39,
        "input_gain": 4.0,
    },
    "nature": {"convolutions": ((32, 8, 4, 0), (64, 4, 2, 0), (64, 3, 1, 0)), "features": 512},
}
TASK_NETWORKS: dict[tuple[str, str], dict[str, Any]] = {
    # A car there is mostly its dark outline, which the white lines beside it would outshine.
    ("roundabout", "small"): {"input_ceiling": 0.44, "input_gain": 12.0},
}

# Stable-Baselines3's arguments, where they differ from its defaults. Updates are counted per step
# of all the environments together.
ENVIRONMENTS = 8
RECIPES: dict[str, dict[str, Any]] = {
    "dqn": {
        "learning_rate": 7e-4,
        "n_steps": 3,
        "buffer_size": 40_000,
        "learning_starts": 1_000,
        "train_freq": 1,
        "target_update_interval": 2_000,
        "exploration_fraction": 0.3,
        "exploration_final_eps": 0.03,
    },
    "ppo": {
        "learning_rate": 7e-4,
        "n_steps": 64,
        "batch_size": 64,
        "n_epochs": 2,
        "ent_coef": 0.02,
    },
    "a2c": {
        "learning_rate": 7e-4,
        "n_steps": 8,
        "ent_coef": 0.02,
        "gae_lambda": 0.9,
        "normalize_advantage": True,
        "use_rms_prop": False,
    },
}
TASK_RECIPES: dict[tuple[str, str], dict[str, Any]] = {
    # With more foresight or less entropy, these settle for always slowing down.
    ("highway", "ppo"): {"gamma": 0.7, "ent_coef": 0.05},
    ("highway", "a2c"): {"gamma": 0.7, "ent_coef": 0.08},
}
ROAD_GAMMA, GAME_GAMMA = 0.85, 0.99


@dataclass(frozen=True)
class ImitationRecipe:
    """How a task's teacher is imitated, and how that carries over to reinforcement learning."""

    steps: int = 60_000
    reinforcement_steps: int = 10_000
    reuse: int = 8
    """States learnt from, for each state played."""
    batch_size: int = 128
    muon_rate: float = 0.05
    """The step size of the inner layers' weights."""
    learning_rate: float = 2e-3
    """That of the last layer and the biases, which learn by AdamW."""
    weight_decay: float = 0.05
    teacher_share: float = 0.4
    """The teacher takes ever fewer of the actions, and none after this share of the steps."""
    noise: float = 0.02
    """The share of actions that are taken at random."""
    sway: int = 0
    """Frames are rolled sideways by up to so many pixels, where only relative places matter."""
    value_weight: float = 0.2
    q_per_logit: float = 0.1
    """For DQN: the lead in Q-value that stands for a lead of 1 in the teacher's scores."""
    anchor_weight: float = 1.0
    """How firmly reinforcement learning is held to what was imitated. 0 lets it go."""


IMITATION: dict[str, ImitationRecipe] = {
    "highway": ImitationRecipe(steps=70_000, reinforcement_steps=8_000, reuse=5),
    "roundabout": ImitationRecipe(steps=60_000, reinforcement_steps=5_000, reuse=5, noise=0.04),
    # Noise keeps the agent from learning one rally by heart.
    "pong": ImitationRecipe(reinforcement_steps=6_000, reuse=5, noise=0.04, q_per_logit=0.03),
    "space-invaders": ImitationRecipe(steps=70_000, reinforcement_steps=3_000, reuse=7, sway=12),
    "ms-pacman": ImitationRecipe(steps=40_000, reinforcement_steps=6_000, reuse=6),
}
# After imitation, these are laid over `RECIPES`: small steps and little exploration.
AFTER_IMITATION: dict[str, dict[str, Any]] = {
    "dqn": {
        "learning_rate": 5e-5,
        "buffer_size": 20_000,
        "gradient_steps": 1,
        "exploration_initial_eps": 0.02,
        "exploration_final_eps": 0.02,
    },
    "ppo": {"learning_rate": 5e-5, "ent_coef": 0.0, "clip_range": 0.1},
    "a2c": {"learning_rate": 5e-5, "ent_coef": 0.0, "normalize_advantage": False},
}

# Episodes that choose a checkpoint, and episodes that then score it. The rest are slow to play.
EPISODES = {"highway": (100, 500), "roundabout": (200, 500)}
GAME_EPISODES = (2, 5)


class PixelTrainingSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    algorithm: Literal["dqn", "ppo", "a2c"] = Field("dqn", description="how the agent learns")
    network: Literal["small", "nature"] = Field("small", description="its convolutional network")
    imitate: bool = Field(False, description="first imitate a teacher that reads the true state")
    imitation_steps: int | None = Field(
        None, ge=1, description="environment steps of imitation (default: the task's own number)"
    )
    steps: int | None = Field(
        None,
        ge=1,
        description=f"environment steps of the algorithm ({DEFAULT_STEPS:,}; few after imitation)",
    )
    minutes: float | None = Field(None, gt=0, description="stop after this long instead")
    seed: int = Field(0, ge=0, lt=2**32, description="seeds the network and the episodes")
    learning_rate: float | None = Field(None, gt=0, description="the optimiser's first step size")
    gamma: float | None = Field(None, ge=0, le=1, description="the discount")
    validation_episodes: int | None = Field(
        None, ge=1, description="episodes to score a checkpoint"
    )
    test_episodes: int | None = Field(None, ge=1, description="episodes to score the agent")
    device: str = Field("auto", description=DEVICE, json_schema_extra={"admin": "device"})

    @property
    def imitates(self) -> bool:
        return self.imitate or self.imitation_steps is not None


def arguments_for(task: str, is_road: bool, settings: PixelTrainingSettings) -> dict[str, Any]:
    """Those of the Stable-Baselines3 algorithm."""
    algorithm = settings.algorithm
    arguments = {"gamma": ROAD_GAMMA if is_road else GAME_GAMMA, **RECIPES[algorithm]}
    if settings.imitates:
        arguments |= AFTER_IMITATION[algorithm]
    else:
        arguments |= TASK_RECIPES.get((task, algorithm), {})
    return arguments | settings.model_dump(include={"learning_rate", "gamma"}, exclude_none=True)


def episodes_of(task: str) -> tuple[int, int]:
    """How many episodes validate a checkpoint, and how many test the agent."""
    return EPISODES.get(task, GAME_EPISODES)


def score_in_words(test: dict[str, Any]) -> str:
    others = f"random {test['random_return']:.1f}, constant {test['best_constant_return']:.1f}"
    return f"{test['mean_return']:.1f} ({others}){', weak' * test['weak']}"
