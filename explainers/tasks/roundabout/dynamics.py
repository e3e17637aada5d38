"""The driving model of `roundabout-v0`, compiled with numba.

The cars and their drivers are the highway's. Here they drive on a network of short lanes, an array
of `LANE` records, and a driver notices only the cars on the lane that it is on or is aiming at.
Distances along a lane count from its start, and offsets are positive to its right.
"""

import math
from typing import Any

import numpy as np

from explainers.tasks.highway import dynamics as highway
from explainers.tasks.highway.dynamics import (
    CAR_LENGTH_M,
    FASTER,
    LANE_CHANGE_MAX_IMPOSED_BRAKING,
    LANE_CHANGE_MIN_GAIN,
    LANE_CHANGE_MIN_SPEED_MPS,
    LANE_CHANGE_PERIOD_S,
    LANE_WIDTH_M,
    LEFT,
    MAX_ACCELERATION,
    NEIGHBOUR_REACH_M,
    NOBODY,
    RIGHT,
    SLOWER,
    SPEED_GAIN,
    Car,
    Traffic,
    braking_for,
    change_speed,
    clip,
    collide,
    compiled,
    free_acceleration,
    inlined,
    move,
    steer,
    wanted_gap,
    wrapped,
)

CAR = np.dtype(
    [
        *highway.CAR.descr,
        ("radius", "f8"),  # With `angle`, its place as seen from the centre of the ring.
        ("angle", "f8"),
        ("exit", "i8"),  # The lane by which it will leave the ring.
        ("keeps_lane", "i8"),  # A driver changes no lane on the stretch where it started.
    ]
)
LANE = np.dtype(
    [
        ("length", "f8"),
        ("radius", "f8"),  # Zero, unless it is an arc of the ring.
        ("start_angle", "f8"),
        ("x", "f8"),  # Any other lane follows a straight line from here, or swings about one.
        ("y", "f8"),
        ("heading", "f8"),
        ("cos_heading", "f8"),
        ("sin_heading", "f8"),
        ("swing_m", "f8"),
        ("swing_rad_per_m", "f8"),
        ("swing_phase", "f8"),
        ("leftmost", "i8"),  # The lanes of one stretch of road are neighbours in the array.
        ("rightmost", "i8"),
        ("onward", "i8"),  # The leftmost lane of the next stretch.
        ("exit", "i8"),  # The lane that leaves the ring at its end.
    ]
)
Lane = Any  # One LANE record.
Lanes = Any  # (lanes,) of LANE.

NOWHERE = -1
SPEED_LIMIT_MPS = 20.0
PURSUIT_S = 0.1  # A car steers by the heading that its lane has this far ahead.


@compiled
def advance(
    cars: Traffic, action: int, target_speeds: Any, lanes: Lanes, ticks: int, dt_s: float
) -> None:
    """Apply one of the ego's five actions, then run `ticks` physics steps, in place."""
    _command(cars[0], action, target_speeds, lanes)
    for _ in range(ticks):
        _follow_road(cars[0], lanes)
        cars[0].acceleration = SPEED_GAIN * (cars[0].target_speed - cars[0].speed)
        for i in range(1, len(cars)):
            if not cars[i].crashed:
                _follow_road(cars[i], lanes)
                _choose_lane(cars, i, lanes)
                cars[i].acceleration = _follow_traffic(cars, i, lanes)
        for i in range(len(cars)):
            car, lane = cars[i], lanes[cars[i].target_lane]
            along_m, offset_m = _on(lane, car)
            steer(car, offset_m, _heading_at(lane, along_m + car.speed * PURSUIT_S))
            move(car, dt_s)
            _locate(car, lanes)
        for i in range(len(cars)):
            for j in range(i + 1, len(cars)):
                collide(cars[i], cars[j], dt_s)


@compiled
def put_on_lane(cars: Traffic, i: int, lanes: Lanes, lane: int, along_m: float) -> None:
    """Set a car on a lane's centre line, facing its way. It then follows the nearest lane."""
    car = cars[i]
    car.x, car.y = _position_at(lanes[lane], along_m)
    car.heading = _heading_at(lanes[lane], along_m)
    car.cos_heading, car.sin_heading = math.cos(car.heading), math.sin(car.heading)
    car.lane = lane
    _locate(car, lanes)
    car.target_lane = car.lane


@compiled
def ego_status(cars: Traffic, lanes: Lanes) -> tuple[float, float, float, int, bool, bool]:
    """Speed, target speed, time gap, lanes to its right, whether on the road, whether crashed."""
    ego, lane = cars[0], lanes[cars[0].lane]
    leader, _ = _neighbours(cars, np.int64(0), lane)
    gap_m = math.inf if leader == NOBODY else _ahead_m(ego, cars[leader], lanes) - CAR_LENGTH_M
    along_m, offset_m = _on(lane, ego)
    on_road = abs(offset_m) <= LANE_WIDTH_M / 2 and _is_beside(lane, along_m)
    time_gap_s, to_the_right = gap_m / max(ego.speed, 0.01), lane.rightmost - ego.lane
    return ego.speed, ego.target_speed, time_gap_s, to_the_right, on_road, ego.crashed > 0


@inlined
def _command(ego: Car, action: int, target_speeds: Any, lanes: Lanes) -> None:
    _follow_road(ego, lanes)
    if action in (FASTER, SLOWER):
        change_speed(ego, action, target_speeds)
    elif action in (LEFT, RIGHT):
        now = lanes[ego.target_lane]
        lane = ego.target_lane + (1 if action == RIGHT else -1)
        if now.leftmost <= lane <= now.rightmost and _can_reach(ego, lanes[lane]):
            ego.target_lane = lane


# Following the car ahead (IDM)


@inlined
def _follow_traffic(cars: Traffic, i: int, lanes: Lanes) -> float:
    car = cars[i]
    braking = _braking_in_lane(cars, i, lanes, car.lane)
    if car.target_lane != car.lane:
        braking = max(braking, _braking_in_lane(cars, i, lanes, car.target_lane))
    acceleration = free_acceleration(car, car.idm_exponent, SPEED_LIMIT_MPS) - braking
    return clip(acceleration, -MAX_ACCELERATION, MAX_ACCELERATION)


@inlined
def _braking_in_lane(cars: Traffic, i: int, lanes: Lanes, lane: int) -> float:
    leader, _ = _neighbours(cars, i, lanes[lane])
    if leader == NOBODY:
        return 0.0
    return braking_for(cars[i], cars[leader], _ahead_m(cars[i], cars[leader], lanes))


@inlined
def _neighbours(cars: Traffic, i: int, lane: Lane) -> tuple[int, int]:
    """The nearest cars on a lane, ahead of this one and behind it."""
    leader, follower, leader_m, follower_m = NOBODY, NOBODY, math.inf, -math.inf
    own_m, _ = _on(lane, cars[i])
    for j in range(len(cars)):
        along_m, offset_m = _on(lane, cars[j])
        if j != i and abs(offset_m) <= NEIGHBOUR_REACH_M and _is_beside(lane, along_m):
            if own_m <= along_m <= leader_m:
                leader, leader_m = j, along_m
            elif follower_m < along_m < own_m:
                follower, follower_m = j, along_m
    return leader, follower


@inlined
def _ahead_m(car: Car, other: Car, lanes: Lanes) -> float:
    """A driver measures along the lane that it is on, wherever the other car is."""
    return _on(lanes[car.lane], other)[0] - _on(lanes[car.lane], car)[0]


# Changing lane (MOBIL, with no politeness)


@inlined
def _choose_lane(cars: Traffic, i: int, lanes: Lanes) -> None:
    car, now = cars[i], lanes[cars[i].lane]
    if car.lane != car.target_lane:
        if now.leftmost == lanes[car.target_lane].leftmost and _is_cut_off(cars, i, lanes):
            car.target_lane = car.lane
    elif car.lane_timer_s > LANE_CHANGE_PERIOD_S:
        car.lane_timer_s = 0.0
        other = now.leftmost + now.rightmost - car.lane  # No stretch has more than two lanes.
        may_change = other != car.lane and not car.keeps_lane and _can_reach(car, lanes[other])
        if may_change and _is_worth_entering(cars, i, lanes, other):
            car.target_lane = other


@inlined
def _is_cut_off(cars: Traffic, i: int, lanes: Lanes) -> bool:
    """Whether a car close ahead is moving into the same lane."""
    car = cars[i]
    for j in range(len(cars)):
        other = cars[j]
        merging = other.target_lane == car.target_lane and other.lane != car.target_lane
        if merging and 0 < _ahead_m(car, other, lanes) < wanted_gap(car, other):
            return True
    return False


@inlined
def _is_worth_entering(cars: Traffic, i: int, lanes: Lanes, lane: int) -> bool:
    car = cars[i]
    if abs(car.speed) < LANE_CHANGE_MIN_SPEED_MPS:
        return False
    gain = _braking_in_lane(cars, i, lanes, car.lane) - _braking_in_lane(cars, i, lanes, lane)
    if gain < LANE_CHANGE_MIN_GAIN:
        return False
    _, j = _neighbours(cars, i, lanes[lane])
    if j == NOBODY:
        return True
    free = free_acceleration(cars[j], car.idm_exponent, SPEED_LIMIT_MPS)
    imposed = braking_for(cars[j], car, _ahead_m(cars[j], car, lanes)) - free
    return imposed <= LANE_CHANGE_MAX_IMPOSED_BRAKING


@inlined
def _can_reach(car: Car, lane: Lane) -> bool:
    along_m, offset_m = _on(lane, car)
    return abs(offset_m) <= 2 * LANE_WIDTH_M and 0 <= along_m < lane.length + CAR_LENGTH_M


# Finding the way


@inlined
def _follow_road(car: Car, lanes: Lanes) -> None:
    """Once the car's nose is past the end of its target lane, aim at the next of its route."""
    now = lanes[car.target_lane]
    along_m, _ = _on(now, car)
    if along_m <= now.length - CAR_LENGTH_M / 2 or now.onward == NOWHERE:
        return
    car.keeps_lane = 0
    first = now.exit if now.exit == car.exit else now.onward
    last = lanes[first].rightmost
    if last - first == now.rightmost - now.leftmost:
        car.target_lane += first - now.leftmost
        return
    x, y = _position_at(now, along_m)
    radius, angle = math.sqrt(x * x + y * y), math.atan2(y, x)
    left_m = _distance_m(lanes[first], *_coordinates(lanes[first], x, y, radius, angle))
    right_m = _distance_m(lanes[last], *_coordinates(lanes[last], x, y, radius, angle))
    car.target_lane = first if left_m <= right_m else last


@inlined
def _locate(car: Car, lanes: Lanes) -> None:
    """Find the lane that the car is on: the nearest, where a radian askew counts as a metre."""
    car.radius, car.angle = math.sqrt(car.x**2 + car.y**2), math.atan2(car.y, car.x)
    nearest = _misfit(lanes[car.lane], car)
    for k in range(len(lanes)):
        if k != car.lane and _least_distance_m(lanes[k], car) <= nearest:
            misfit = _misfit(lanes[k], car)
            if misfit < nearest or (misfit == nearest and k < car.lane):
                car.lane, nearest = k, misfit


@inlined
def _misfit(lane: Lane, car: Car) -> float:
    along_m, offset_m = _on(lane, car)
    askew = abs(wrapped(car.heading - _heading_at(lane, along_m)))
    return _distance_m(lane, along_m, offset_m) + askew


@inlined
def _least_distance_m(lane: Lane, car: Car) -> float:
    """A bound that needs no trigonometry, and rules out nearly every lane."""
    if lane.radius:
        return abs(car.radius - lane.radius)
    along_m, offset_m = _beside_line(lane, car.x, car.y)
    return _distance_m(lane, along_m, max(abs(offset_m) - lane.swing_m, 0.0))


# The shapes of lanes. Traffic goes round the ring towards smaller angles.


@inlined
def _on(lane: Lane, car: Car) -> tuple[float, float]:
    return _coordinates(lane, car.x, car.y, car.radius, car.angle)


@inlined
def _coordinates(
    lane: Lane, x: float, y: float, radius: float, angle: float
) -> tuple[float, float]:
    """How far along a lane a point is, and its offset from the centre line."""
    if lane.radius:
        return -wrapped(angle - lane.start_angle) * lane.radius, radius - lane.radius
    along_m, offset_m = _beside_line(lane, x, y)
    return along_m, offset_m - _swing_m(lane, along_m)


@inlined
def _beside_line(lane: Lane, x: float, y: float) -> tuple[float, float]:
    dx, dy, cos, sin = x - lane.x, y - lane.y, lane.cos_heading, lane.sin_heading
    return dx * cos + dy * sin, dy * cos - dx * sin


@inlined
def _position_at(lane: Lane, along_m: float) -> tuple[float, float]:
    if lane.radius:
        angle = lane.start_angle - along_m / lane.radius
        return lane.radius * math.cos(angle), lane.radius * math.sin(angle)
    swing_m, cos, sin = _swing_m(lane, along_m), lane.cos_heading, lane.sin_heading
    return lane.x + along_m * cos - swing_m * sin, lane.y + along_m * sin + swing_m * cos


@inlined
def _heading_at(lane: Lane, along_m: float) -> float:
    if lane.radius:
        return lane.start_angle - along_m / lane.radius - math.pi / 2
    if not lane.swing_m:
        return lane.heading
    phase = lane.swing_rad_per_m * along_m + lane.swing_phase
    return lane.heading + math.atan(lane.swing_m * lane.swing_rad_per_m * math.cos(phase))


@inlined
def _swing_m(lane: Lane, along_m: float) -> float:
    if not lane.swing_m:
        return 0.0
    return lane.swing_m * math.sin(lane.swing_rad_per_m * along_m + lane.swing_phase)


@inlined
def _distance_m(lane: Lane, along_m: float, offset_m: float) -> float:
    return abs(offset_m) + max(along_m - lane.length, 0.0) + max(-along_m, 0.0)


@inlined
def _is_beside(lane: Lane, along_m: float) -> bool:
    return -CAR_LENGTH_M <= along_m < lane.length + CAR_LENGTH_M
