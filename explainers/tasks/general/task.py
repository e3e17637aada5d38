"""The general route: any Gymnasium environment, once it has shown that it can be restored."""

import copy
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import joblib
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from explainers.errors import ExplainerError
from explainers.tasks.actions import Action, Actions
from explainers.tasks.failure_rules import FailureSpec, read_rule
from explainers.tasks.general import randomness, roads
from explainers.tasks.general.snapshots import Copies, Replays, Snapshots
from explainers.tasks.general.sources import Source
from explainers.tasks.general.vocabulary import Known, actions_of, known_about
from explainers.tasks.protocol import Moment

CHECKED_STEPS = 12
CHECKED_EPISODES = 2
GUESSED_FAILURE = "Any termination counts as a failure, even at a goal. Name one to change that."


class GeneralTask:
    camera = "frames"

    def __init__(
        self,
        source: Any,
        env_config: dict[str, Any],
        failure: FailureSpec | None = None,
        snapshots: type[Copies | Replays] | None = None,
    ) -> None:
        """Unless `snapshots` is known to work, trial episodes find out which kind does."""
        self.source = Source(source, env_config)
        self.name = self.env_id = self.source.env_id
        self.env_config, self.env_kwargs = self.source.config, self.source.kwargs
        env = self.make_env()
        known = known_about(env)
        self.actions = actions_of(env)
        self.rule = read_rule(failure or (known or Known()).failure)
        if known and known.failure.startswith("termination"):
            self.rule = replace(self.rule, ruin=read_rule(known.failure).test)
        self.defaults = {"horizon": (known or Known()).horizon}
        self.notice = "" if known or failure else GUESSED_FAILURE
        self.signature = ""
        self._uses_shared_generators = False
        self._snapshots: Snapshots | None = None
        self._kind: type[Copies | Replays] = snapshots or Copies
        if snapshots is None:
            self._choose_snapshots(env)
        self.engine = f"gymnasium, restored by {self._kind.name}"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_snapshots": None}  # A worker builds its own environment.

    def make_env(self) -> Any:
        return self.source.build()

    def start(self, seed: int) -> Moment:
        state, (observation, info), _ = self._apply(None, partial(_reset, seed))
        return Moment(state, observation, info)

    def after(self, moment: Moment, action: Action) -> Moment:
        state, result, env = self._apply(moment.state, partial(_step, self.actions.to_env(action)))
        return moment.next(state, action, result, self.rule, env.unwrapped)

    def resampled(self, moment: Moment, rng: np.random.Generator) -> Moment:
        change = partial(_resample, int(rng.integers(2**63)), self._uses_shared_generators)
        state, _, _ = self._apply(moment.state, change)
        return replace(moment, state=state)

    def fingerprint(self, moment: Moment) -> Hashable | None:
        is_road = self._kind is Copies and roads.is_road(moment.state)
        return roads.ego_fingerprint(moment.state) if is_road else None

    def confirm(self, seed: int, actions: Actions, reached: Moment) -> None:
        *_, end = self.play_straight(self.make_env(), seed, actions)
        self.check_alike(seed, end, reached)

    def check_alike(self, seed: int, first: Moment, second: Moment) -> None:
        if not _are_alike(first, second):
            raise ExplainerError(
                f"Episode {seed} of {self.name} goes differently when it is played again, so its "
                "counterfactuals cannot be trusted. All randomness must follow from the seed."
            )

    def play_straight(self, env: Any, seed: int, actions: Actions) -> Iterator[Moment]:
        """Each moment from the reset on, with no snapshot. A moment's state is `env` itself."""
        if self._kind is Replays:
            self._snapshots = None  # `env` may be the very instance that they rely on.
        moment = Moment(env, *_reset(seed, env))
        yield moment
        yield from self.carry_on(env, moment, actions)

    def carry_on(self, env: Any, moment: Moment, actions: Actions) -> Iterator[Moment]:
        for action in actions:
            if moment.ended or moment.failed:
                return
            result = _step(self.actions.to_env(action), env)
            moment = moment.next(env, action, result, self.rule, env.unwrapped)
            yield moment

    def _apply(self, state: Any, change: Any) -> tuple[Any, Any, Any]:
        if self._snapshots is None:
            self._snapshots = self._kind(self.make_env())
        return self._snapshots.apply(state, change)

    def _choose_snapshots(self, env: Any) -> None:
        before = randomness.shared_state()
        trials = [self._trial_episode(env, seed) for seed in range(CHECKED_EPISODES)]
        self._uses_shared_generators = randomness.shared_state() != before
        seen = [(moment.observation, moment.reward) for _, moments in trials for moment in moments]
        self.signature = joblib.hash(seen)
        for self._kind in (Copies, Replays):
            self._snapshots = None
            try:
                if all(self._restores(seed, *trial) for seed, trial in enumerate(trials)):
                    return
            except Exception:  # Native handles and locks refuse to be copied in many ways.
                if self._kind is Replays:
                    raise
        raise ExplainerError(
            f"{self.name} cannot be restored: neither a copy nor a replay from the same seed "
            "reproduces an episode. All of its randomness must follow from `reset(seed=...)`."
        )

    def _trial_episode(self, env: Any, seed: int) -> tuple[Actions, list[Moment]]:
        env.action_space.seed(seed)
        actions = tuple(
            self.actions.coerce(env.action_space.sample()) for _ in range(CHECKED_STEPS)
        )
        try:
            _reset(seed, env)
            info = _step(self.actions.to_env(actions[0]), env)[4]
        except Exception as error:  # Many bad settings show only in a step.
            raise ExplainerError(
                f"{self.name} cannot run: {type(error).__name__}: {error}"
            ) from error
        self.rule.check_applies(info, self.name)
        return actions, list(self.play_straight(env, seed, actions))

    def _restores(self, seed: int, actions: Actions, expected: list[Moment]) -> bool:
        moment = self.start(seed)
        for number, (action, wanted) in enumerate(zip(actions, expected[1:], strict=False)):
            if number % 4 == 1:
                self.after(moment, actions[number - 1])  # A side branch must leave no trace.
            moment = self.after(moment, action)
            if not _are_alike(moment, wanted):
                return False
        return True


def _reset(seed: int, env: Any) -> tuple[Any, dict[str, Any]]:
    observation, info = env.reset(seed=seed)
    return copy.deepcopy(observation), _with_facts(info, env)


def _step(action: Any, env: Any) -> tuple[Any, ...]:
    """The observation is copied, because some environments fill the same array again."""
    observation, reward, terminated, truncated, info = env.step(copy.copy(action))
    return copy.deepcopy(observation), reward, terminated, truncated, _with_facts(info, env)


def _with_facts(info: dict[str, Any], env: Any) -> dict[str, Any]:
    return {**info, **(roads.driving_facts(env) if roads.is_road(env) else {})}


def _resample(seed: int, shared_too: bool, env: Any) -> None:
    randomness.reseed(env, seed, shared_too=shared_too)
    if roads.is_road(env):
        roads.resample_drivers(env, np.random.default_rng(seed))


def _are_alike(first: Moment, second: Moment) -> bool:
    same_ending = (first.reward, first.failed, first.ended) == (
        second.reward,
        second.failed,
        second.ended,
    )
    return same_ending and data_equivalence(first.observation, second.observation, exact=True)
