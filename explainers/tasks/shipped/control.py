"""Classic control and the lander: each state in words, and the agent's place in the picture."""

import math
from typing import Any

LANDER_SCENE_M = (20.0, 40 / 3)


def cart_place(env: Any) -> tuple[float, float]:
    return 0.5 + env.state[0] / (2 * env.x_threshold), 0.82


def cart_and_pole(env: Any, observation: Any) -> str:
    place_m, speed, angle, turning = env.state
    return (
        f"The cart is {abs(place_m):.1f} m {_side(place_m)} of the middle, and moves "
        f"{_side(speed)} at {abs(speed):.1f} m/s. The pole leans {abs(math.degrees(angle)):.0f} "
        f"degrees {_side(angle)}, and swings {_side(turning)} at "
        f"{abs(math.degrees(turning)):.0f} degrees a second."
    )


def mountain_car(env: Any, observation: Any) -> str:
    place, speed = env.state
    bottom = -math.pi / 6
    share = (place - bottom) / (
        (env.goal_position if place > bottom else env.min_position) - bottom
    )
    return (
        f"The car is {min(share, 1):.0%} of the way up the {_side(place - bottom)} hill, and rolls "
        f"{_side(speed)} at {abs(speed) / env.max_speed:.0%} of its top speed."
    )


def swinging_arm(env: Any, observation: Any) -> str:
    upper, lower, turning, _ = env.state
    below = 1 + math.cos(upper) + math.cos(upper + lower)
    return (
        f"The tip is {abs(below):.1f} links {'below' if below > 0 else 'above'} the line, and the "
        f"upper link swings {_sense(turning)}."
    )


def pendulum(env: Any, observation: Any) -> str:
    angle, turning = math.remainder(env.state[0], math.tau), env.state[1]
    return (
        f"The pendulum is {abs(math.degrees(angle)):.0f} degrees {_side(-angle)} of upright, and "
        f"turns {_sense(turning)} at {abs(math.degrees(turning)):.0f} degrees a second."
    )


def lander_place(env: Any) -> tuple[float, float]:
    x_m, y_m = env.lander.position
    return x_m / LANDER_SCENE_M[0], 1 - y_m / LANDER_SCENE_M[1]


def lander(env: Any, observation: Any) -> str:
    body = env.lander
    across_m, height_m = body.position.x - LANDER_SCENE_M[0] / 2, body.position.y - env.helipad_y
    sideways, climb = body.linearVelocity
    legs = ("", " One leg is on the ground.", " Both legs are on the ground.")
    return (
        f"The lander is {abs(across_m):.1f} m {_side(across_m)} of the landing place and "
        f"{abs(height_m):.1f} m {'above' if height_m > 0 else 'below'} it. It "
        f"{'rises' if climb > 0 else 'falls'} at {abs(climb):.1f} m/s, drifts {_side(sideways)} at "
        f"{abs(sideways):.1f} m/s, and is tilted {abs(math.degrees(body.angle)):.0f} degrees "
        f"{_side(-body.angle)}.{legs[sum(leg.ground_contact for leg in env.legs)]}"
    )


def _side(amount: float) -> str:
    return "right" if amount > 0 else "left"


def _sense(turning: float) -> str:
    return "anticlockwise" if turning > 0 else "clockwise"
