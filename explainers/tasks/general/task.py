"""The general route: any Gymnasium environment, once it has shown that it can be restored."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explainers.core.errors import ExplainerError
from explainers.tasks.actions import Action, Actions
from explainers.tasks.failure_rules import FailureSpec, read_rule
from explainers.tasks.general import roads
from explainers.tasks.general.snapshots import Copies, Replays, Snapshots
from explainers.tasks.general.sources import Source
from explainers.tasks.general.stepping import are_alike, resample, reset, step
from explainers.tasks.general.trials import Trials
from explainers.tasks.general.vocabulary import actions_of
from explainers.tasks.protocol import Moment
from explainers.tasks.shipped import description_for

GUESSED_FAILURE = (
    "Any termination counts as a failure. To change that, name one or describe the task."
)
HORIZONS = {"CartPoleEnv": 10, "PendulumEnv": 10}
"""For a search of single steps, which suits these classes and the roads. Any other has 5."""


class GeneralTask:
    camera = "frames"

    def __init__(
        self,
        source: Any,
        env_config: dict[str, Any],
        failure: FailureSpec | None = None,
        snapshots: type[Snapshots] | None = None,
    ) -> None:
        """Unless `snapshots` is known to work, trial episodes find out which kind does."""
        self.source = Source(source, env_config)
        self.name = self.env_id = self.source.env_id
        self.env_config, self.env_kwargs = self.source.config, self.source.kwargs
        env = self.make_env()
        self.description, kind = description_for(env), type(env.unwrapped).__name__
        self.suits_sequences = roads.is_road(env) or kind in HORIZONS
        self.actions = actions_of(env, self.description.actions)
        usual = self.description.failure or ("collision" if roads.is_road(env) else "")
        self.rule = read_rule(failure or usual or "termination")
        if usual.startswith("termination"):
            self.rule = replace(self.rule, ruin=read_rule(usual).test)
        if not (failure or usual):
            self.rule = replace(self.rule, is_guess=True)
        self.defaults = {"horizon": HORIZONS.get(kind, 5)}
        self.notice = GUESSED_FAILURE if self.rule.is_guess else ""
        self.signature = ""
        self._uses_shared_generators = False
        self._snapshots: Snapshots | None = None
        self._kind: type[Snapshots] = snapshots or Copies
        if snapshots is None:
            trials = Trials(self, env)
            self.signature, self._uses_shared_generators = (
                trials.signature,
                trials.use_shared_generators,
            )
            trials.choose_snapshots()
        self.engine = f"gymnasium, restored by {self._kind.name}"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_snapshots": None}  # A worker builds its own environment.

    def make_env(self) -> Any:
        return self.source.build()

    def restore_by(self, kind: type[Snapshots]) -> None:
        self._kind, self._snapshots = kind, None

    def start(self, seed: int) -> Moment:
        state, (observation, info), _ = self._apply(None, partial(reset, seed))
        return Moment(state, observation, info)

    def after(self, moment: Moment, action: Action) -> Moment:
        state, result, env = self._apply(moment.state, partial(step, self.actions.to_env(action)))
        return moment.next(state, action, result, self.rule, env.unwrapped)

    def after_discarding(self, moment: Moment, action: Action) -> Moment:
        """Like `after`, for a moment that nobody else has or needs again. That spares a copy."""
        if self._kind is not Copies:
            return self.after(moment, action)
        return next(self.carry_on(moment.state, moment, (action,)))

    def resampled(self, moment: Moment, rng: np.random.Generator) -> Moment:
        change = partial(resample, int(rng.integers(2**63)), self._uses_shared_generators)
        state, _, _ = self._apply(moment.state, change)
        return replace(moment, state=state)

    def fingerprint(self, moment: Moment) -> Hashable | None:
        is_road = self._kind is Copies and roads.is_road(moment.state)
        return roads.ego_fingerprint(moment.state) if is_road else None

    def confirm(self, seed: int, actions: Actions, reached: Moment) -> None:
        *_, end = self.play_straight(self.make_env(), seed, actions)
        self.check_alike(seed, end, reached)

    def check_alike(self, seed: int, first: Moment, second: Moment) -> None:
        if not are_alike(first, second):
            raise ExplainerError(
                f"Episode {seed} of {self.name} goes differently when it is played again, so its "
                "counterfactuals cannot be trusted. All randomness must follow from the seed."
            )

    def play_straight(self, env: Any, seed: int, actions: Actions) -> Iterator[Moment]:
        """Each moment from the reset on, with no snapshot. A moment's state is `env` itself."""
        if self._kind is Replays:
            self._snapshots = None  # `env` may be the very instance that they rely on.
        moment = Moment(env, *reset(seed, env))
        yield moment
        yield from self.carry_on(env, moment, actions)

    def carry_on(self, env: Any, moment: Moment, actions: Actions) -> Iterator[Moment]:
        for action in actions:
            if moment.ended or moment.failed:
                return
            result = step(self.actions.to_env(action), env)
            moment = moment.next(env, action, result, self.rule, env.unwrapped)
            yield moment

    def _apply(self, state: Any, change: Any) -> tuple[Any, Any, Any]:
        if self._snapshots is None:
            self._snapshots = self._kind(self.make_env())
        return self._snapshots.apply(state, change)
