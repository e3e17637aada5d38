"""Ways to return to a state of any environment: keep a copy, or play the episode again."""

import copy
from collections.abc import Callable
from typing import Any, Protocol

Change = Callable[[Any], Any]
"""Does something to an environment, such as a reset or a step, and returns the result."""


class Snapshots(Protocol):
    name: str

    def __init__(self, env: Any) -> None: ...

    def apply(self, state: Any, change: Change) -> tuple[Any, Any, Any]:
        """The new state, what `change` returned, and the environment as it now is.

        `state` is left as it was. None stands for an environment that has not been reset.
        """


class Copies:
    name = "copy"

    def __init__(self, env: Any) -> None:
        self._fresh = copy_env(env)  # The original may go on to draw, and then cannot be copied.

    def apply(self, state: Any, change: Change) -> tuple[Any, Any, Any]:
        env = copy_env(self._fresh if state is None else state)
        return env, change(env), env


class EmulatorStates:
    """For an Atari game, which a copy would restart: a state is the console's, and its wrappers."""

    name = "the emulator"

    def __init__(self, env: Any) -> None:
        self._fresh, self._game = env, env.unwrapped

    def apply(self, state: Any, change: Change) -> tuple[Any, Any, Any]:
        wrappers, console = state or (self._fresh, None)
        env = copy_env(wrappers, self._game)
        if console is not None:
            self._game.ale.restoreState(console)
        result = change(env)
        return (env, self._game.ale.cloneState(include_rng=True)), result, env


class Replays:
    """A state is the list of changes that lead to it. Carrying on from the last one is free."""

    name = "replay"

    def __init__(self, env: Any) -> None:
        self._env = env
        self._at: tuple[Change, ...] | None = None

    def apply(self, state: Any, change: Change) -> tuple[Any, Any, Any]:
        must_replay, self._at = state is not self._at, None
        for earlier in state if state and must_replay else ():
            earlier(self._env)
        result = change(self._env)
        self._at = (*(state or ()), change)
        return self._at, result, self._env


def is_replayed(task: Any) -> bool:
    """Whether going back to a moment costs all the steps before it."""
    return task.engine.endswith(Replays.name)


def copy_env(env: Any, *kept: Any) -> Any:
    """A copy that shares `kept`, and the specs and spaces, which would be most of the cost."""
    shared = [*kept, env.spec, env.unwrapped.spec, env.observation_space, env.action_space]
    if type(env.unwrapped).__module__.startswith("gymnasium.envs.toy_text"):
        shared.append(getattr(env.unwrapped, "P", None))  # Nor does their table of transitions.
    return copy.deepcopy(env, {id(part): part for part in shared if part is not None})
