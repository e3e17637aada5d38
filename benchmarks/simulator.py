"""The compiled simulator beside highway-env: do they agree, and how much faster is it?

    python benchmarks/simulator.py [--road highway|roundabout|roundabout-frames] [--steps 10000]

Both are stepped through Gymnasium's interface with the same seeds and actions, and both give the
reward. On the highway both build the shipped agent's 15 x 8 observation. On the roundabout both
give only the cars' poses, and with `roundabout-frames` each draws its own 96 x 96 frames.
Episodes alternate between a good driver, with one action in ten at random, and wholly random
driving. Times are processor time. The exit status is 1 if they disagree.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from tqdm import tqdm

from explainers.agents.storage import load_agent
from explainers.agents.teachers import make_teacher
from explainers.tasks import make_task
from explainers.tasks.highway.config import ENV_ID
from explainers.tasks.highway.env import CompiledHighwayEnv
from explainers.tasks.pixels import make_pixel_task

STATE_TOLERANCE = 1e-9
OBSERVATION_TOLERANCE = 1e-6  # Observations are single precision.


@dataclass
class Tally:
    steps: int = 0
    episodes: int = 0
    crashes: int = 0
    other_endings: int = 0
    wreck_error: float = 0.0
    state_error: float = 0.0
    observation_error: float = 0.0
    other_pixels: float = 0.0
    reward_error: float = 0.0
    reference_s: float = 0.0
    compiled_s: float = 0.0


def compare_episode(reference: Any, compiled: Any, policy: Any, tally: Tally) -> None:
    seed, actions, ended = tally.episodes, [], False
    observation, _ = reference.reset(seed=seed)
    compiled.reset(seed=seed)
    while not ended:
        actions.append(policy(observation))
        began = time.process_time()
        observation, reward, crashed, truncated, _ = reference.step(actions[-1])
        tally.reference_s += time.process_time() - began
        own_observation, own_reward, *own_ending, _ = compiled.step(actions[-1])

        cars = reference.unwrapped.road.vehicles
        state = np.array([(*car.position, car.heading, car.speed) for car in cars])
        own = np.stack(
            [compiled.unwrapped.cars[name] for name in ("x", "y", "heading", "speed")], axis=1
        )
        error = float(np.abs(state - own).max())
        tally.other_endings += own_ending != [crashed, truncated]
        tally.reward_error = max(tally.reward_error, abs(reward - own_reward))
        if own_observation.dtype == np.uint8:  # A car that is turned can be drawn a pixel off.
            tally.other_pixels += float(np.mean(own_observation[-1] != observation[-1].T))
        else:
            seen_error = float(np.abs(observation - own_observation).max())
            tally.observation_error = max(tally.observation_error, seen_error)
        if any(car.crashed for car in cars):  # Rounding decides how wrecks are pushed.
            tally.wreck_error = max(tally.wreck_error, error)
        else:
            tally.state_error = max(tally.state_error, error)
        ended = crashed or truncated

    # Timed on a second pass, so that it is not measured in caches that its peer has just emptied.
    compiled.reset(seed=seed)
    began = time.process_time()
    for action in actions:
        compiled.step(action)
    tally.compiled_s += time.process_time() - began
    tally.steps += len(actions)
    tally.episodes += 1
    tally.crashes += crashed


def highway() -> tuple[Any, Any, Any]:
    """highway-env, the compiled simulator, and a good driver."""
    agent: Any = load_agent("highway-dqn")
    reference = make_task(ENV_ID, agent.env_config).make_env()
    return reference, CompiledHighwayEnv(agent.env_config), agent


def roundabout(with_frames: bool) -> tuple[Any, Any, Any]:
    task = make_pixel_task("roundabout")
    compiled, teacher = task.make_env(), make_teacher(task)
    from highway_env.envs import RoundaboutEnv

    cheapest = {"type": "AttributesObservation", "attributes": ["time"]}
    frames = task.env_config["observation"] | {"observation_shape": task.size[::-1]}
    observation = frames if with_frames else cheapest
    reference: Any = RoundaboutEnv(task.env_config | {"observation": observation})
    if not with_frames:
        world, compiled = reference, compiled.unwrapped
        reference = gymnasium.wrappers.TransformObservation(
            reference,
            lambda _: _poses(world),
            compiled.observation_space,
        )
    return reference, compiled, lambda _: int(teacher.scores(compiled).argmax())


def _poses(world: Any) -> Any:
    return np.array([(*car.position, car.heading) for car in world.road.vehicles], np.float32)


ROADS: dict[str, Callable[[], tuple[Any, Any, Any]]] = {
    "highway": highway,
    "roundabout": partial(roundabout, with_frames=False),
    "roundabout-frames": partial(roundabout, with_frames=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--road", choices=ROADS, default="highway")
    options = parser.parse_args()
    steps, (reference, compiled, driver) = options.steps, ROADS[options.road]()
    rng, tally = np.random.default_rng(0), Tally()

    def policy(observation: Any) -> int:
        is_random = tally.episodes % 2 or rng.random() < 0.1
        return int(rng.integers(5)) if is_random else driver(observation)

    with tqdm(total=steps, mininterval=5) as bar:
        while tally.steps < steps:
            compare_episode(reference, compiled, policy, tally)
            bar.update(min(tally.steps, steps) - bar.n)

    seen = f"largest error of observation:    {tally.observation_error:.1e}"
    if options.road.endswith("frames"):
        seen = f"pixels that differ:              {tally.other_pixels / tally.steps:.3%}"
    print(
        f"{tally.steps:,} steps, {tally.episodes} episodes, {tally.crashes} crashes\n"
        f"steps that ended differently:    {tally.other_endings}\n"
        f"largest error after a crash:     {tally.wreck_error:.1e}\n"
        f"largest error before a crash:    {tally.state_error:.1e}\n"
        f"{seen}\n"
        f"largest error of reward:         {tally.reward_error:.1e}\n"
        f"highway-env: {tally.reference_s / tally.steps * 1e3:.1f} ms a step\n"
        f"compiled:    {tally.compiled_s / tally.steps * 1e6:.1f} us a step\n"
        f"ratio:       {tally.reference_s / tally.compiled_s:,.0f}"
    )
    is_exact = max(tally.state_error, tally.reward_error) <= STATE_TOLERANCE
    sys.exit(
        not is_exact or tally.other_endings > 0 or tally.observation_error > OBSERVATION_TOLERANCE
    )


if __name__ == "__main__":
    main()
