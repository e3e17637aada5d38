"""Trial episodes, which show how an environment can be restored, if at all."""

from typing import Any

import joblib

from explainers.core.errors import ExplainerError
from explainers.tasks.actions import Actions
from explainers.tasks.general import randomness
from explainers.tasks.general.snapshots import Copies, Replays
from explainers.tasks.general.stepping import are_alike, reset, step
from explainers.tasks.protocol import Moment

CHECKED_STEPS = 12
CHECKED_EPISODES = 2


class Trials:
    """Episodes of random actions, played straight through."""

    def __init__(self, task: Any, env: Any) -> None:
        """`task` is the `GeneralTask` that is being made."""
        self._task, before = task, randomness.shared_state()
        self._episodes = [self._play(env, seed) for seed in range(CHECKED_EPISODES)]
        self.use_shared_generators = randomness.shared_state() != before
        moments = (moment for _, episode in self._episodes for moment in episode)
        self.signature = joblib.hash([(moment.observation, moment.reward) for moment in moments])

    def choose_snapshots(self) -> None:
        """Leave the task with the fastest kind that reproduces every episode."""
        for kind in (Copies, Replays):
            self._task.restore_by(kind)
            try:
                if all(self._restores(seed, *own) for seed, own in enumerate(self._episodes)):
                    return
            except Exception:  # Native handles and locks refuse to be copied in many ways.
                if kind is Replays:
                    raise
        raise ExplainerError(
            f"{self._task.name} cannot be restored: neither a copy nor a replay from the same seed "
            "reproduces an episode. All of its randomness must follow from `reset(seed=...)`."
        )

    def _play(self, env: Any, seed: int) -> tuple[Actions, list[Moment]]:
        task, space = self._task, env.action_space
        space.seed(seed)
        actions = tuple(task.actions.coerce(space.sample()) for _ in range(CHECKED_STEPS))
        try:
            reset(seed, env)
            info = step(task.actions.to_env(actions[0]), env)[4]
        except Exception as error:  # Many bad settings show only in a step.
            raise ExplainerError(
                f"{task.name} cannot run: {type(error).__name__}: {error}"
            ) from error
        task.rule.check_applies(info, task.name)
        return actions, list(task.play_straight(env, seed, actions))

    def _restores(self, seed: int, actions: Actions, expected: list[Moment]) -> bool:
        moment = self._task.start(seed)
        for number, (action, wanted) in enumerate(zip(actions, expected[1:], strict=False)):
            if number % 4 == 1:
                self._task.after(moment, actions[number - 1])  # A side branch must leave no trace.
            moment = self._task.after(moment, action)
            if not are_alike(moment, wanted):
                return False
        return True
