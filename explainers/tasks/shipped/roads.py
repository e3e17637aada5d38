"""highway-env's roads: the traffic in words, and the agent's car in the picture."""

import math
from typing import Any

KMH_PER_MPS = 3.6
NEAR_M, MOST_CARS = 40, 4
BEARINGS = (
    *("ahead", "ahead on its right", "to its right", "behind on its right"),
    *("behind", "behind on its left", "to its left", "ahead on its left"),
)


def car_place(env: Any) -> tuple[float, float]:
    surface = env.viewer.sim_surface
    x, y = surface.vec2pix(env.vehicle.position)
    return x / surface.get_width(), y / surface.get_height()


def traffic(env: Any, observation: Any) -> str:
    ego = env.vehicle
    if ego.crashed:
        return "The car has crashed."

    def distance_m(car: Any) -> float:
        return math.dist(car.position, ego.position)

    def in_words(car: Any) -> str:
        across, down = car.position - ego.position
        bearing = BEARINGS[round((math.atan2(down, across) - ego.heading) / (math.pi / 4)) % 8]
        return f"one {distance_m(car):.0f} m {bearing} at {abs(car.speed) * KMH_PER_MPS:.0f} km/h"

    near = [car for car in env.road.vehicles if car is not ego and distance_m(car) < NEAR_M]
    others = "; ".join(map(in_words, sorted(near, key=distance_m)[:MOST_CARS])) or "none near"
    return f"The car goes at {ego.speed * KMH_PER_MPS:.0f} km/h. Other cars: {others}."
