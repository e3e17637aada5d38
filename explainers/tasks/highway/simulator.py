"""One configuration of the compiled simulator: start, step, observe, reward."""

from typing import Any

import numpy as np

from explainers.tasks.highway import dynamics
from explainers.tasks.highway.config import HighwaySettings
from explainers.tasks.highway.dynamics import Traffic
from explainers.tasks.highway.kinematics import Kinematics


class Simulator:
    """Holds settings only. The state of an episode is the traffic array that it is given."""

    def __init__(self, settings: HighwaySettings) -> None:
        self.settings = settings
        self.observe = Kinematics(settings.observation, settings.lanes_count)
        self.decision_s = 1 / settings.policy_frequency
        self._road = (
            np.array(settings.action.target_speeds),
            settings.lanes_count,
            settings.simulation_frequency // settings.policy_frequency,
            1 / settings.simulation_frequency,
        )

    def advance(self, cars: Traffic, action: int) -> None:
        dynamics.advance(cars, action, *self._road)

    def info(self, cars: Traffic) -> dict[str, Any]:
        """highway-env's `info`: the ego's speed, whether it crashed, and the reward's terms."""
        speed, forward_speed, target_lane, on_road, crashed = dynamics.ego_status(cars)
        slow, fast = self.settings.reward_speed_range
        terms = {
            "collision_reward": float(crashed),
            "right_lane_reward": target_lane / max(self.settings.lanes_count - 1, 1),
            "high_speed_reward": min(max((forward_speed - slow) / (fast - slow), 0.0), 1.0),
            "on_road_reward": float(on_road),
        }
        return {"speed": speed, "crashed": crashed, "rewards": terms}

    def reward(self, terms: dict[str, float]) -> float:
        weights = self.settings
        reward = (
            weights.collision_reward * terms["collision_reward"]
            + weights.right_lane_reward * terms["right_lane_reward"]
            + weights.high_speed_reward * terms["high_speed_reward"]
        )
        if weights.normalize_reward:
            best = weights.high_speed_reward + weights.right_lane_reward
            reward = (reward - weights.collision_reward) / (best - weights.collision_reward)
        return reward * terms["on_road_reward"]

    def is_terminal(self, terms: dict[str, float]) -> bool:
        left_the_road = self.settings.offroad_terminal and not terms["on_road_reward"]
        return bool(terms["collision_reward"]) or left_the_road
