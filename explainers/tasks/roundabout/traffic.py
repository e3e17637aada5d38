"""Where the cars start."""

import math

import numpy as np

from explainers.tasks.general.road_drivers import IDM_EXPONENT_RANGE
from explainers.tasks.highway.dynamics import LANE_CHANGE_PERIOD_S, Traffic
from explainers.tasks.highway.traffic import nearest_notch
from explainers.tasks.roundabout.config import RoundaboutSettings
from explainers.tasks.roundabout.dynamics import CAR, put_on_lane
from explainers.tasks.roundabout.lanes import lane_number, lanes

EGO_LANE, EGO_ALONG_M, EGO_SPEED_MPS, EGO_EXIT = ("ser", "ses"), 125.0, 8.0, ("nx", "nxs")
# Three other cars are on the ring, coming round to the ego's entry, and one is far to the east.
STARTS = (
    (("we", "sx", 1), 5.0),
    (("we", "sx", 0), 20.0),
    (("we", "sx", 0), -20.0),
    (("eer", "ees", 0), 50.0),
)
EXITS = (("ex", "exs"), ("sx", "sxs"), ("nx", "nxs"))
SPEED_MPS, SPEED_SD_MPS, ALONG_SD_M = 16.0, 2.0, 2.0


def place_cars(settings: RoundaboutSettings, rng: np.random.Generator) -> Traffic:
    """Draw from `rng` in highway-env's order, so that a seed gives the same episode there."""
    cars = np.zeros(1 + len(STARTS), dtype=CAR)
    put_on_lane(cars, 0, lanes(), lane_number(*EGO_LANE), EGO_ALONG_M)
    drawn = [(EGO_SPEED_MPS, lane_number(*EGO_EXIT), 0.0)]
    for car, (lane, along_m) in enumerate(STARTS, start=1):
        put_on_lane(cars, car, lanes(), lane_number(*lane), along_m + rng.normal() * ALONG_SD_M)
        speed = SPEED_MPS + rng.normal() * SPEED_SD_MPS
        given = settings.incoming_vehicle_destination if car == 1 else None
        leaves_by = EXITS[rng.integers(len(EXITS)) if given is None else given]
        drawn.append((speed, lane_number(*leaves_by), rng.uniform(*IDM_EXPONENT_RANGE)))

    cars["speed"], cars["exit"], cars["idm_exponent"] = zip(*drawn, strict=True)
    cars["target_speed"] = cars["speed"]
    cars["target_speed"][0] = nearest_notch(settings.action.target_speeds, EGO_SPEED_MPS)
    cars["lane_timer_s"] = (cars["x"] + cars["y"]) * math.pi % LANE_CHANGE_PERIOD_S
    cars["keeps_lane"] = 1
    return cars
