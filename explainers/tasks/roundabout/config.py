"""Which configurations of `roundabout-v0` the compiled simulator covers."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from explainers.core.errors import ExplainerError
from explainers.tasks.highway import config as highway

ENV_ID = "roundabout-v0"
WITHOUT_EFFECT = highway.WITHOUT_EFFECT - {
    "lane_change_reward",
    "neighbour_vehicles_connected_lanes",
} | {"observation", "right_lane_reward"}


class ActionSettings(highway.StrictSettings):
    type: Literal["DiscreteMetaAction"]
    longitudinal: Literal[True] = True
    lateral: Literal[True] = True
    target_speeds: list[float] = Field([20.0, 25.0, 30.0], min_length=2)

    @model_validator(mode="after")
    def _speeds_rise(self) -> Self:
        if any(slow >= fast for slow, fast in pairwise(self.target_speeds)):
            raise ValueError("target_speeds must be rising")
        return self


class RoundaboutSettings(highway.StrictSettings):
    """The names and defaults are highway-env's own."""

    action: ActionSettings = ActionSettings(type="DiscreteMetaAction", target_speeds=[0, 8, 16])
    simulation_frequency: int = Field(15, ge=5)  # Any slower and the steering is unstable.
    policy_frequency: int = Field(1, ge=1)
    duration: float = Field(11, gt=0)
    incoming_vehicle_destination: Literal[0, 1, 2] | None = None
    collision_reward: float = -1
    high_speed_reward: float = 0.2
    lane_change_reward: float = -0.05
    normalize_reward: bool = True
    neighbour_vehicles_connected_lanes: Literal[False] = False
    manual_control: Literal[False] = False
    other_vehicles_type: Literal["highway_env.vehicle.behavior.IDMVehicle"] = (
        "highway_env.vehicle.behavior.IDMVehicle"
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.policy_frequency > self.simulation_frequency:
            raise ValueError("policy_frequency is above simulation_frequency")
        if self.high_speed_reward == self.collision_reward:
            raise ValueError("the rewards span no range")
        return self


def read_settings(config: Mapping[str, Any] | None) -> RoundaboutSettings:
    """Raise `NotCovered`, naming the setting, if the compiled simulator cannot run `config`."""
    relevant = {name: value for name, value in (config or {}).items() if name not in WITHOUT_EFFECT}
    if unknown := sorted(set(relevant) - set(RoundaboutSettings.model_fields)):
        raise ExplainerError(f"{ENV_ID} has no setting {unknown[0]!r}.")
    return highway.read_covered(RoundaboutSettings, relevant)
