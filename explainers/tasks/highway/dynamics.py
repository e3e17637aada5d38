"""The driving model of `highway-fast-v0`, compiled with numba.

Traffic is one array of `CAR` records with the ego car first, so a snapshot is a copy. The road
runs along x; lane 0 is the leftmost, centred on y = 0. Other drivers follow the Intelligent Driver
Model (Treiber, Hennecke and Helbing, 2000) and change lane by MOBIL (Kesting, Treiber and Helbing,
2007). Every car moves as a kinematic bicycle.

The roundabout's cars are the same, and use the public functions here. numba's cache notices a
change only in the file of the function that it is loading, so after editing this file, delete the
`*.nbi` files under `explainers/`.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

CAR = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("heading", "f8"),
        ("speed", "f8"),
        ("cos_heading", "f8"),
        ("sin_heading", "f8"),
        ("lane", "i8"),
        ("target_lane", "i8"),
        ("target_speed", "f8"),
        ("idm_exponent", "f8"),
        ("lane_timer_s", "f8"),
        ("acceleration", "f8"),
        ("sin_slip", "f8"),
        ("crashed", "i8"),
        ("pushed", "i8"),
        ("push_x", "f8"),
        ("push_y", "f8"),
    ]
)
Car = Any  # One CAR record; numba gives its fields as attributes.
Traffic = Any  # (cars,) of CAR.

LEFT, IDLE, RIGHT, FASTER, SLOWER = range(5)
NOBODY = -1

LANE_WIDTH_M = 4.0
CAR_LENGTH_M = 5.0
CAR_WIDTH_M = 2.0
CAR_DIAGONAL_M = math.sqrt(CAR_LENGTH_M**2 + CAR_WIDTH_M**2)
SPEED_LIMIT_MPS = 30.0
MAX_SPEED_MPS = 40.0

SPEED_GAIN = 1 / 0.6
LATERAL_GAIN = 1 / 0.6
HEADING_GAIN = 1 / 0.2
MAX_HEADING_RAD = math.pi / 4
MAX_SIN_SLIP = math.sin(math.atan(math.tan(math.pi / 3) / 2))  # At 60 degrees of steering.

MAX_ACCELERATION = 6.0
COMFORT_ACCELERATION = 3.0
COMFORT_BRAKING = 5.0
JAM_DISTANCE_M = 10.0
TIME_GAP_S = 1.5
NEIGHBOUR_REACH_M = LANE_WIDTH_M / 2 + 1.0  # A car this near a lane's centre counts as in it.

LANE_CHANGE_PERIOD_S = 1.0
LANE_CHANGE_MIN_GAIN = 0.2
LANE_CHANGE_MAX_IMPOSED_BRAKING = 2.0
LANE_CHANGE_MIN_SPEED_MPS = 1.0

# Nothing here allocates, and counting references to the array would cost more than the physics.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
compiled = njit(cache=True, **_OPTIONS)
"""For a function that Python calls."""
inlined = register_jitable(forceinline=True, **_OPTIONS)
"""For one that only compiled code calls. It gets no wrapper for Python, so it compiles sooner."""


@compiled
def advance(
    cars: Traffic, action: int, target_speeds: Any, lanes: int, ticks: int, dt_s: float
) -> None:
    """Apply one of the ego's five actions, then run `ticks` physics steps, in place."""
    _command(cars[0], action, target_speeds, lanes)
    for _ in range(ticks):
        cars[0].acceleration = SPEED_GAIN * (cars[0].target_speed - cars[0].speed)
        for i in range(1, len(cars)):
            if not cars[i].crashed:
                _choose_lane(cars, i, lanes)
                cars[i].acceleration = _follow_traffic(cars, i)
        for i in range(len(cars)):
            car = cars[i]
            steer(car, car.y - car.target_lane * LANE_WIDTH_M, 0.0)
            move(car, dt_s)
            car.lane = min(max(math.ceil(car.y / LANE_WIDTH_M - 0.5), 0), lanes - 1)
        for i in range(1, len(cars)):  # The fast variant checks collisions with the ego only.
            collide(cars[0], cars[i], dt_s)


@compiled
def ego_status(cars: Traffic) -> tuple[float, float, float, int, int, bool, bool]:
    """Speed, forward speed, time gap, lane, target lane, whether on the road, whether crashed."""
    ego, leader = cars[0], _leader(cars, 0, cars[0].lane)
    gap_m = math.inf if leader == NOBODY else cars[leader].x - ego.x - CAR_LENGTH_M
    on_road = abs(ego.y - ego.lane * LANE_WIDTH_M) <= LANE_WIDTH_M / 2
    forward_speed, time_gap_s = ego.speed * ego.cos_heading, gap_m / max(ego.speed, 0.01)
    return ego.speed, forward_speed, time_gap_s, ego.lane, ego.target_lane, on_road, ego.crashed > 0


@inlined
def _command(ego: Car, action: int, target_speeds: Any, lanes: int) -> None:
    if action in (FASTER, SLOWER):
        change_speed(ego, action, target_speeds)
    elif action in (LEFT, RIGHT):
        lane = min(max(ego.target_lane + (1 if action == RIGHT else -1), 0), lanes - 1)
        if _can_reach(ego, lane):
            ego.target_lane = lane


@inlined
def change_speed(ego: Car, action: int, target_speeds: Any) -> None:
    """Aim one notch from the speed that the car has now, not from the one it is aiming at."""
    top = len(target_speeds) - 1.0
    share = (ego.speed - target_speeds[0]) / (target_speeds[-1] - target_speeds[0])
    notch = clip(np.rint(share * top), 0.0, top) + (1 if action == FASTER else -1)
    ego.target_speed = target_speeds[int(clip(notch, 0.0, top))]


# Following the car ahead (IDM)


@inlined
def _follow_traffic(cars: Traffic, i: int) -> float:
    car = cars[i]
    braking = _braking_in_lane(cars, i, car.lane)
    if car.target_lane != car.lane:
        braking = max(braking, _braking_in_lane(cars, i, car.target_lane))
    acceleration = free_acceleration(car, car.idm_exponent, SPEED_LIMIT_MPS) - braking
    return clip(acceleration, -MAX_ACCELERATION, MAX_ACCELERATION)


@inlined
def free_acceleration(car: Car, exponent: float, limit_mps: float) -> float:
    wanted_speed = abs(_not_zero(clip(car.target_speed, 0.0, limit_mps)))
    return COMFORT_ACCELERATION * (1 - (max(car.speed, 0.0) / wanted_speed) ** exponent)


@inlined
def _braking_in_lane(cars: Traffic, i: int, lane: int) -> float:
    leader = _leader(cars, i, lane)
    if leader == NOBODY:
        return 0.0
    return braking_for(cars[i], cars[leader], cars[leader].x - cars[i].x)


@inlined
def braking_for(car: Car, leader: Car, ahead_m: float) -> float:
    return COMFORT_ACCELERATION * (wanted_gap(car, leader) / _not_zero(ahead_m)) ** 2


@inlined
def wanted_gap(car: Car, leader: Car) -> float:
    alignment = car.cos_heading * leader.cos_heading + car.sin_heading * leader.sin_heading
    closing_speed = car.speed - leader.speed * alignment
    time_to_match_s = closing_speed / (2 * math.sqrt(COMFORT_ACCELERATION * COMFORT_BRAKING))
    return JAM_DISTANCE_M + car.speed * (TIME_GAP_S + time_to_match_s)


@inlined
def _leader(cars: Traffic, i: int, lane: int) -> int:
    found, own_x, nearest_x = NOBODY, cars[i].x, math.inf
    for j in range(len(cars)):
        x = cars[j].x
        if own_x <= x <= nearest_x and j != i and _occupies(cars[j], lane):
            found, nearest_x = j, x
    return found


@inlined
def _follower(cars: Traffic, i: int, lane: int) -> int:
    found, nearest_x = NOBODY, -math.inf
    for j in range(len(cars)):
        if nearest_x < cars[j].x < cars[i].x and _occupies(cars[j], lane):
            found, nearest_x = j, cars[j].x
    return found


@inlined
def _occupies(car: Car, lane: int) -> bool:
    return abs(car.y - lane * LANE_WIDTH_M) <= NEIGHBOUR_REACH_M


# Changing lane (MOBIL, with no politeness)


@inlined
def _choose_lane(cars: Traffic, i: int, lanes: int) -> None:
    car = cars[i]
    if car.lane != car.target_lane:
        if _is_cut_off(cars, i):
            car.target_lane = car.lane
    elif car.lane_timer_s > LANE_CHANGE_PERIOD_S:
        car.lane_timer_s = 0.0
        for lane in (car.lane - 1, car.lane + 1):  # If both would do, the right one wins.
            if 0 <= lane < lanes and _can_reach(car, lane) and _is_worth_entering(cars, i, lane):
                car.target_lane = lane


@inlined
def _is_cut_off(cars: Traffic, i: int) -> bool:
    """Whether a car close ahead is moving into the same lane."""
    car = cars[i]
    for j in range(len(cars)):
        other = cars[j]
        merging = other.target_lane == car.target_lane and other.lane != car.target_lane
        if merging and 0 < other.x - car.x < wanted_gap(car, other):
            return True
    return False


@inlined
def _is_worth_entering(cars: Traffic, i: int, lane: int) -> bool:
    car = cars[i]
    if abs(car.speed) < LANE_CHANGE_MIN_SPEED_MPS:
        return False
    gain = _braking_in_lane(cars, i, car.lane) - _braking_in_lane(cars, i, lane)
    if gain < LANE_CHANGE_MIN_GAIN:
        return False
    j = _follower(cars, i, lane)
    if j == NOBODY:
        return True
    # A driver judges the car behind with its own exponent, not with that car's.
    free = free_acceleration(cars[j], car.idm_exponent, SPEED_LIMIT_MPS)
    imposed = braking_for(cars[j], car, car.x - cars[j].x) - free
    return imposed <= LANE_CHANGE_MAX_IMPOSED_BRAKING


@inlined
def _can_reach(car: Car, lane: int) -> bool:
    return abs(car.y - lane * LANE_WIDTH_M) <= 2 * LANE_WIDTH_M


# Steering and motion


@inlined
def steer(car: Car, offset_m: float, lane_heading: float) -> None:
    """Aim at the target lane's centre. The steering angle acts only through the slip angle."""
    if car.crashed or (offset_m == 0 and car.heading == lane_heading):
        car.sin_slip = 0.0
        return
    speed = _not_zero(car.speed)
    wanted_heading = math.asin(clip(-LATERAL_GAIN * offset_m / speed, -1.0, 1.0))
    turn = lane_heading + clip(wanted_heading, -MAX_HEADING_RAD, MAX_HEADING_RAD) - car.heading
    sin_slip = CAR_LENGTH_M / 2 / speed * (HEADING_GAIN * wrapped(turn))
    car.sin_slip = clip(sin_slip, -MAX_SIN_SLIP, MAX_SIN_SLIP)


@inlined
def move(car: Car, dt_s: float) -> None:
    acceleration = -car.speed if car.crashed else car.acceleration
    if car.speed > MAX_SPEED_MPS:
        acceleration = min(acceleration, MAX_SPEED_MPS - car.speed)
    elif car.speed < -MAX_SPEED_MPS:
        acceleration = max(acceleration, -MAX_SPEED_MPS - car.speed)
    cos_slip = math.sqrt(1 - car.sin_slip**2)
    car.x += car.speed * (car.cos_heading * cos_slip - car.sin_heading * car.sin_slip) * dt_s
    car.y += car.speed * (car.sin_heading * cos_slip + car.cos_heading * car.sin_slip) * dt_s
    if car.pushed:
        car.x += car.push_x
        car.y += car.push_y
        car.crashed, car.pushed = 1, 0
    if car.sin_slip != 0:
        car.heading += car.speed * car.sin_slip / (CAR_LENGTH_M / 2) * dt_s
        car.cos_heading, car.sin_heading = math.cos(car.heading), math.sin(car.heading)
    car.speed += acceleration * dt_s
    car.lane_timer_s += dt_s


# Collisions (separating axes)


@inlined
def collide(ego: Car, other: Car, dt_s: float) -> None:
    """Mark an overlap as a crash. A predicted overlap pushes both cars, and crashes them next."""
    dx, dy = ego.x - other.x, ego.y - other.y
    if math.sqrt(dx * dx + dy * dy) > CAR_DIAGONAL_M + ego.speed * dt_s:
        return
    drift_x = (ego.speed * ego.cos_heading - other.speed * other.cos_heading) * dt_s
    drift_y = (ego.speed * ego.sin_heading - other.speed * other.sin_heading) * dt_s
    overlaps = will_overlap = True
    depth, push_x, push_y = math.inf, 0.0, 0.0
    for side in range(8):
        axis_x, axis_y = _side_normal(ego if side < 4 else other, side % 4)
        low, high = _shadow(ego, axis_x, axis_y)
        other_low, other_high = _shadow(other, axis_x, axis_y)
        overlaps = overlaps and _gap(low, high, other_low, other_high) <= 0
        drift = drift_x * axis_x + drift_y * axis_y
        gap = _gap(low + min(drift, 0.0), high + max(drift, 0.0), other_low, other_high)
        will_overlap = will_overlap and gap <= 0
        if abs(gap) < depth:
            depth = abs(gap)
            away = depth / 2 if dx * axis_x + dy * axis_y > 0 else -depth / 2
            push_x, push_y = away * axis_x, away * axis_y
    if will_overlap:
        ego.pushed, ego.push_x, ego.push_y = 1, push_x, push_y
        other.pushed, other.push_x, other.push_y = 1, -push_x, -push_y
    if overlaps:
        ego.crashed = other.crashed = 1


@inlined
def _side_normal(car: Car, side: int) -> tuple[float, float]:
    """Outward from the rear, right, front and left side. The order breaks ties between pushes."""
    cos, sin = car.cos_heading, car.sin_heading
    return ((-cos, -sin), (-sin, cos), (cos, sin), (sin, -cos))[side]


@inlined
def _shadow(car: Car, axis_x: float, axis_y: float) -> tuple[float, float]:
    along = abs(car.cos_heading * axis_x + car.sin_heading * axis_y)
    across = abs(car.cos_heading * axis_y - car.sin_heading * axis_x)
    centre, reach = car.x * axis_x + car.y * axis_y, CAR_LENGTH_M * along + CAR_WIDTH_M * across
    return centre - reach / 2, centre + reach / 2


@inlined
def _gap(low: float, high: float, other_low: float, other_high: float) -> float:
    return other_low - high if low < other_low else low - other_high


@inlined
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def wrapped(angle: float) -> float:
    shifted = angle + math.pi
    return (shifted if 0 <= shifted < 2 * math.pi else shifted % (2 * math.pi)) - math.pi


@inlined
def _not_zero(value: float) -> float:
    if abs(value) > 0.01:
        return value
    return 0.01 if value >= 0 else -0.01
