"""Choose the states of a study: clear decisions, every action alike, no scene twice.

On the highway and in Pong, rivals must do little better on the test than a constant answer.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from analysis import blind_solvers
from explainers.agents.convolutional import PixelAgent
from explainers.core.errors import ExplainerError
from explainers.core.selection import named
from explainers.methods.safe_rl.attempts import Attempts
from explainers.methods.safe_rl.episodes import without_effect
from explainers.methods.safe_rl.judging import margins, valid_when_shifted
from explainers.methods.safe_rl.rivals import FOLLOWER, following_the_ball, rivals_on
from explainers.rendering.observations.pong import FIELD, read_court
from explainers.tasks.pixels.gray_levels import VISIBLE_LEVELS, changes
from explainers.tasks.pixels.task import PixelTask

MAX_CONSTANT_SCORE = 0.4
GAME_STEPS_APART = 30
"""A game is long, so states of one episode that lie this far apart count as two scenes."""


class Selector:
    """An action with no effect, such as moving left in the leftmost lane, is as good as carrying
    on. Which of the two an agent takes cannot be reasoned out, so nothing here tells them apart."""

    def __init__(
        self,
        task: PixelTask,
        agent: PixelAgent,
        tried: Attempts,
        buttons: Mapping[int, Sequence[int]],
        usual: Sequence[int],
    ) -> None:
        """`buttons` are those of each episode, by its seed. `usual` are the agent's actions."""
        self._usual = usual
        self.options = list(usual if len(usual) == 2 else range(len(task.actions)))
        """The answers that a study offers. If the agent takes only two actions, either is right
        half of the time, which beside further options would look like understanding."""
        self._task, self._agent, self._tried, self._states = task, agent, tried, tried.states
        env = task.make_env()
        seeds, steps = tried.states.episode_seeds.tolist(), tried.states.steps.tolist()
        self._idle = cache(
            lambda row: without_effect(task, env, seeds[row], buttons[seeds[row]][: steps[row]])
        )
        rivals, poses = rivals_on(task), tried.states.poses

        def guesses(row: int) -> dict[str, int]:
            if task.name == "pong":
                guess = following_the_ball(tried.states.frames[row, -1])
                return {FOLLOWER: [action.key for action in task.actions].index(guess)}
            if rivals and poses is not None:
                return rivals(seeds[row], buttons[seeds[row]][: steps[row]], poses[row])
            return {}

        self.guesses: Callable[[int], dict[str, int]] = cache(guesses)
        """The action that each rival takes in a row's state."""

    def right_answers(self, row: int) -> list[int]:
        """The agent's action, and any other that would do the same."""
        action = int(self._states.actions[row])
        return self._idle(row) if action in self._idle(row) else [action]

    def is_fit_to_show(self, row: int) -> bool:
        """Whether the state can be read, and its wanted action would do something else."""
        return self._is_in_play(row) and self._tried.wanted[row] not in self.right_answers(row)

    def for_study(
        self, is_explained: Callable[[int], bool], training: int, testing: int
    ) -> dict[str, int]:
        """Each scenario's name, with its row. `is_explained` is asked about few rows."""
        states, wanted = self._states, self._tried.wanted
        is_steady = valid_when_shifted(self._agent, states.frames, states.actions) == 1
        lead = margins(self._agent.scores(states.frames), states.actions)
        change = changes(states.frames, self._tried.frames)
        # A clip ends on its newest frame, so a change that is not in that one comes last.
        size = change.mean(axis=(1, 2, 3)) + 256 * (change[:, -1].max(axis=(1, 2)) < VISIBLE_LEVELS)
        clearest, smallest = (
            [int(row) for row in np.argsort(key, kind="stable") if is_steady[row]]
            for key in (-lead, size)
        )

        def teaches(row: int, _: list[int]) -> bool:
            return self._is_meant(row, wanted[row]) and is_explained(row)

        if training and not self._task.road:  # A game has few episodes. Leave half for training.
            for_tests = np.unique(states.episode_seeds)[::2]
            clearest = [row for row in clearest if states.episode_seeds[row] in for_tests]
        tests = self._tests(testing, clearest)
        lessons = self._choose("training", training, smallest, teaches, tests)
        return named({"training": lessons, "testing": tests})

    def audit(self, tests: Sequence[int]) -> list[str]:
        """Warnings if these rows make a test that can be passed without knowing the agent."""
        problems = [
            blind_solvers.Problem(
                options=self.options,
                key=frozenset((None, action) for action in self.right_answers(row)),
                guesses={name: (None, action) for name, action in self.guesses(row).items()},
            )
            for row in tests
        ]
        return blind_solvers.audit([], problems).warnings if problems else []

    def _tests(self, count: int, ranked: list[int]) -> list[int]:
        """The first test that passes the audit, as the rivals are allowed fewer right answers.

        If the states run out before that, it is the last test that could be filled.
        """
        most_alike = max(MAX_CONSTANT_SCORE * count, math.ceil(count / len(self._usual)))

        def is_hard_to_guess(most: int, row: int, chosen: list[int]) -> bool:
            right = {test: self.right_answers(test) for test in (*chosen, row)}
            constants = Counter(action for own in right.values() for action in own)
            rivals = Counter(n for t in right for n, a in self.guesses(t).items() if a in right[t])
            is_balanced = max(constants.values()) <= most_alike
            return is_balanced and max(rivals.values(), default=0) <= most

        tests: list[int] = []
        for most in range(count, -1, -1):
            try:
                tests = self._choose("testing", count, ranked, partial(is_hard_to_guess, most), [])
            except ExplainerError:
                if not tests:
                    raise
                break
            if not self.audit(tests):
                break
        return tests

    def _choose(
        self,
        group: str,
        count: int,
        ranked: list[int],
        fits: Callable[[int, list[int]], bool],
        earlier: list[int],
    ) -> list[int]:
        """The best of those whose action, and for training whose wanted action, is the rarest."""
        seeds, actions = self._states.episode_seeds, self._states.actions
        aims = self._tried.wanted * (group == "training")
        chosen, waiting = list[int](), list(ranked)
        while len(chosen) < count:
            if not waiting:
                raise ExplainerError(
                    f"Only {len(chosen)} of {count} {group} scenarios were found among "
                    f"{len(seeds)} states. Ask for more --states. A test needs each of the "
                    "agent's usual actions about equally often, so that no constant answer passes."
                )
            taken, wanted = Counter(actions[chosen]), Counter(aims[chosen])
            row = min(waiting, key=lambda r: (taken[actions[r]], wanted[aims[r]]))
            waiting.remove(row)
            is_new = seeds[row] not in seeds[earlier] and self._is_apart(row, earlier + chosen)
            is_clear = is_new and self._is_in_play(row) and self._is_meant(row, actions[row])
            if is_clear and fits(row, chosen):
                chosen.append(row)
        return chosen

    def _is_apart(self, row: int, others: list[int]) -> bool:
        """Whether it is another scene than each of them. Pong repeats a rally at a new score."""
        seeds, steps = self._states.episode_seeds, self._states.steps
        courts = self._states.frames[:, -1, FIELD]
        if self._task.name == "pong" and any((courts[i] == courts[row]).all() for i in others):
            return False
        least = np.inf if self._task.road else GAME_STEPS_APART
        return all(seeds[i] != seeds[row] or abs(steps[i] - steps[row]) >= least for i in others)

    def _is_in_play(self, row: int) -> bool:
        """Between two points of Pong there is no ball, and so nothing to reason about."""
        courts = map(read_court, self._states.frames[row] if self._task.name == "pong" else ())
        return all(court.balls and court.own_paddle for court in courts)

    def _is_meant(self, row: int, action: int) -> bool:
        """Whether it is among the options, and does what its name says."""
        if action not in self.options:
            return False
        return self._task.actions[action].key == "idle" or action not in self._idle(row)
