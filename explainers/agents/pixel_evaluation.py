"""How well a pixel agent plays, beside playing at random and always doing the same."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explainers.agents.convolutional import PixelAgent
from explainers.agents.teachers import Teacher
from explainers.tasks.pixels.task import Frames, PixelTask

MIN_SHARE = 0.02
"""An action taken in fewer states than this does not count as one that the agent uses."""
CLEAR_LEAD = 3.0
"""In standard errors of the difference. An agent with less of a lead is called weak."""
SIDE_BY_SIDE = 16

Choice = Callable[[Sequence[Any], Sequence[Frames]], Iterable[Any]]
"""From environments and their frames to a button for each."""


@dataclass(frozen=True)
class Play:
    returns: Any
    crashes: int
    buttons: list[int]


class Player:
    """Plays several episodes side by side, so that a network is asked once for all of them."""

    def __init__(self, task: PixelTask) -> None:
        self.task, self._envs = task, list[Any]()

    def play(self, choose: Choice, seeds: Sequence[int]) -> Play:
        """One episode for each seed."""
        returns, crashes, buttons = np.zeros(len(seeds)), 0, list[int]()
        missing = min(len(seeds), SIDE_BY_SIDE) - len(self._envs)
        self._envs += [self.task.make_env() for _ in range(missing)]
        waiting, idle, running = list(enumerate(seeds))[::-1], self._envs[:], list[Any]()
        while waiting or running:
            while waiting and idle:
                env, (episode, seed) = idle.pop(), waiting.pop()
                running.append((env, episode, env.reset(seed=seed)[0]))
            (envs, episodes, stacks), running = zip(*running, strict=True), []
            chosen = [int(button) for button in choose(envs, stacks)]
            buttons += chosen
            for env, episode, button in zip(envs, episodes, chosen, strict=True):
                frames, reward, terminated, truncated, info = env.step(button)
                returns[episode] += reward
                if terminated or truncated:
                    crashes += bool(info.get("crashed"))
                    idle.append(env)
                else:
                    running.append((env, episode, frames))
        return Play(returns, crashes, buttons)

    def play_agent(self, agent: PixelAgent, seeds: Sequence[int]) -> Play:
        return self.play(lambda _, stacks: agent.buttons(np.stack(stacks)), seeds)

    def play_teacher(self, teacher: Teacher, seeds: Sequence[int]) -> Play:
        return self.play(lambda envs, _: [teacher.scores(env).argmax() for env in envs], seeds)

    def play_constant(self, button: int, seeds: Sequence[int]) -> Play:
        return self.play(lambda envs, _: [button] * len(envs), seeds)

    def play_at_random(self, seeds: Sequence[int]) -> Play:
        rng, count = np.random.default_rng(seeds[0]), len(self.task.action_of)
        return self.play(lambda envs, _: rng.integers(count, size=len(envs)), seeds)


def action_shares(task: PixelTask, played: Play) -> Any:
    actions = np.take(task.action_of, played.buttons)
    return np.bincount(actions, minlength=len(task.actions)) / len(actions)


def score_agent(task: PixelTask, agent: PixelAgent, seeds: Sequence[int]) -> dict[str, Any]:
    """Every policy plays the same episodes."""
    player = Player(task)
    own, at_random = player.play_agent(agent, seeds), player.play_at_random(seeds).returns
    constant = {
        name.key: player.play_constant(task.action_of.index(action), seeds).returns
        for action, name in enumerate(task.actions)
    }
    best = max(constant, key=lambda key: constant[key].mean())
    return {
        "episodes": len(seeds),
        "mean_return": float(own.returns.mean()),
        "standard_error": _standard_error(own.returns),
        **({"failure_rate": own.crashes / len(seeds)} if task.road else {}),
        "random_return": float(at_random.mean()),
        "best_constant": best,
        "best_constant_return": float(constant[best].mean()),
        "weak": not all(_leads(own.returns - other) for other in (at_random, constant[best])),
        "action_shares": {
            name.key: float(share)
            for name, share in zip(task.actions, action_shares(task, own), strict=True)
        },
    }


def _standard_error(values: Any) -> float | None:
    return float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None


def _leads(differences: Any) -> bool:
    error = _standard_error(differences)
    return error is not None and bool(differences.mean() > CLEAR_LEAD * error)
