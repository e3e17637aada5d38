"""Swap a study's scenarios for others until blind solvers fail its test: simulated annealing.

The solvers learn from the training group, so their scores are not linear in the choice, and the
integer programme that fills the groups cannot hold them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from random import Random
from statistics import pstdev

from analysis import blind_solvers as blind
from analysis.blind_solvers import Problem, Solver

TRAINING, TESTING = "training", "testing"
SWAPS_PER_KIND, MAX_SWAPS = 100, 10_000
FIRST_TEMPERATURE, LAST_TEMPERATURE = 0.3, 0.02
FOLDS, MAX_EXPERIENCE, SMALLER_DEPTH = 5, 500, 4
EXPERIENCED = (blind.nearest, blind.tree, partial(blind.tree, depth=SMALLER_DEPTH))

# What each fault costs, per item. Failing the audit costs at least 1.
CONSTANT_PASSES, SOLVER_PASSES, TWIN = 3.0, 1.0, 1.0
OTHER_PASSES, OVER_CAP, REPEAT = 0.45, 0.3, 0.2  # The other solvers are not the audit's own.
UNEVEN = 0.15  # Where three answers cover most items, a rule of three lines can always be found.
BELOW_CHANCE = 0.2  # Whoever noticed that the obvious answer is never right could use that, too.

Choice = Mapping[str, tuple[int, ...]]
"""The members of each group, as places in the list of candidates."""


@dataclass(frozen=True)
class Swapper:
    """The candidates, as lists of equal length, and the rules for choosing among them."""

    problems: Sequence[Problem]
    """Candidates that no blind solver can tell apart share one object."""
    episodes: Sequence[int]
    drawbacks: Sequence[float]
    caps: Callable[[int], tuple[int, int]]
    """To how many, in a group of this size, one step and one action may be the key."""
    has_hard_caps: bool

    def improved(self, start: Choice, allowed: Sequence[int], is_resumed: bool = False) -> Choice:
        """The choice with the lowest penalty that is found, and then with the fewest drawbacks.

        A resumed search only mends a good choice, so it is shorter and starts cooler.
        """
        choice, penalty = start, self.penalty(start)
        if not penalty:
            return start
        by_problem = defaultdict(list)
        for place in sorted(allowed, key=self.drawbacks.__getitem__):
            by_problem[self.problems[place]].append(place)
        kinds, rng = list(by_problem.values()), Random(0)
        # A new training group means learning anew, which takes ten times as long as a new test.
        seats = [(g, n) for g, own in start.items() for n in range(len(own))]
        seats += [seat for seat in seats if seat[0] == TESTING] * 5
        scale = 10 * pstdev(self.drawbacks) or 1.0
        best = (penalty, self._drawbacks(start)), start
        energy = penalty + best[0][1] / scale
        swaps = min(SWAPS_PER_KIND * len(kinds), MAX_SWAPS)
        for number in range(swaps * 2 // 3 * is_resumed, swaps):
            if not (other := self._swapped(choice, rng.choice(seats), rng.choice(kinds), rng)):
                continue
            cooling = (LAST_TEMPERATURE / FIRST_TEMPERATURE) ** (number / swaps)
            drawbacks = self._drawbacks(other)
            most = energy + FIRST_TEMPERATURE * cooling * rng.expovariate(1) - drawbacks / scale
            if (penalty := self.penalty(other, most)) <= most:
                choice, energy = other, penalty + drawbacks / scale
                if (penalty, drawbacks) < best[0]:
                    best = (penalty, drawbacks), other
        return {group: tuple(sorted(members)) for group, members in best[1].items()}

    def penalty(self, choice: Choice, most: float = math.inf) -> float:
        """0 if the groups are balanced, repeat nothing, and no solver beats the bound.

        Adding up stops once the sum is over `most`.
        """
        total = 0.0
        for cost in self._costs(choice):
            if (total := total + cost) > most:
                break
        return round(total, 6)

    def _costs(self, choice: Choice) -> Iterator[float]:
        """The parts of the penalty, the quickest to find first."""
        seen = {}
        for group, members in choice.items():
            yield OVER_CAP * self._over_caps(members)
            seen[group] = [like for m in members if (like := self.problems[m].likeness)]
            yield REPEAT * (len(seen[group]) - len(set(seen[group])))
        yield TWIN * sum(map(set(seen.get(TRAINING, ())).__contains__, seen.get(TESTING, ())))
        tests, parts = [self.problems[member] for member in choice.get(TESTING, ())], []
        for measure in blind.TASKS:
            if own := [test for test in tests if measure in test.right]:
                constant = blind.best_constant(own, measure)
                parts.append((measure, own, blind.bound(constant, len(own))))
                yield CONSTANT_PASSES * max(constant - blind.constant_bound(len(own)), 0)
                yield UNEVEN * _unevenness(own, measure)
        for part in parts:
            yield self._wise.penalty(*part)
        for part in parts:
            yield self._taught(frozenset(choice.get(TRAINING, ()))).penalty(*part)

    def _swapped(
        self, choice: Choice, seat: tuple[str, int], kind: Sequence[int], rng: Random
    ) -> Choice | None:
        """The choice with a candidate of this kind in the seat, or None if that breaks a rule."""
        group, number = seat
        old, new = choice[group][number], kind[min(int(rng.expovariate(0.7)), len(kind) - 1)]
        if new in choice[group]:
            return None
        trade = {old: new, new: old}
        other = {g: tuple(trade.get(m, m) for m in members) for g, members in choice.items()}
        episodes = [self.episodes[m] for members in other.values() for m in members]
        if len(set(episodes)) < len(episodes):
            return None
        return None if self.has_hard_caps and any(map(self._over_caps, other.values())) else other

    def _drawbacks(self, choice: Choice) -> float:
        return sum(self.drawbacks[member] for members in choice.values() for member in members)

    @cached_property
    def _over_caps(self) -> Callable[[tuple[int, ...]], int]:
        """By how much, in all, a group's steps and actions are the key too often."""
        steps: list[set[int | None]] = [{s for s, _ in one.key if s} for one in self.problems]
        actions = [{action for _, action in one.key} for one in self.problems]

        @lru_cache(64)
        def over_caps(members: tuple[int, ...]) -> int:
            return sum(
                count - cap
                for parts, cap in zip((steps, actions), self.caps(len(members)), strict=True)
                for count in Counter(part for m in members for part in parts[m]).values()
                if count > cap
            )

        return over_caps

    @cached_property
    def _taught(self) -> Callable[[frozenset[int]], "Solvers"]:
        """For a training group, the audit's solvers that learn from it, and two variants."""

        @lru_cache(16)
        def taught(members: frozenset[int]) -> Solvers:
            lessons = [self.problems[member] for member in members]
            if not (solvers := blind.learners(lessons)):
                return Solvers({})
            audited = dict.fromkeys(solvers.values(), SOLVER_PASSES)
            others = blind.tree(lessons, SMALLER_DEPTH), partial(_lucky_nearest, lessons)
            return Solvers(audited | dict.fromkeys(others, OTHER_PASSES))

        return taught

    @cached_property
    def _wise(self) -> "Solvers":
        """The solvers that need no training group: the recorded guesses, and much experience."""
        weights = dict.fromkeys(blind.guessers(self.problems).values(), SOLVER_PASSES)
        if known := [one for one in self.problems if one.page][:MAX_EXPERIENCE]:
            weights |= {_out_of_fold(learn, known): OTHER_PASSES for learn in EXPERIENCED}
        return Solvers(weights, BELOW_CHANCE)


class Solvers:
    """Some solvers, each with what it costs when it beats the bound by an item."""

    def __init__(self, weights: Mapping[Solver, float], below_chance: float = 0.0) -> None:
        self._weights, self._below_chance = weights, below_chance
        self._marks: Callable[[Problem], dict[str, list[bool]]] = cache(self._mark)

    def penalty(self, measure: str, tests: Sequence[Problem], most: int) -> float:
        chance = int(sum(test.chances[measure] for test in tests))
        marks = [self._marks(test)[measure] for test in tests]
        scores = [column.count(True) for column in zip(*marks, strict=True)]
        return sum(
            weight * max(score - most, 0) + self._below_chance * max(chance - score, 0)
            for score, weight in zip(scores, self._weights.values(), strict=True)
        )

    def _mark(self, test: Problem) -> dict[str, list[bool]]:
        answers = [solver(test) for solver in self._weights]
        return {measure: [test.accepts(one, measure) for one in answers] for measure in test.right}


def _lucky_nearest(lessons: Sequence[Problem], test: Problem) -> blind.Answer | None:
    """The key of the lesson with most actions in common, when every tie falls the solver's way."""

    def merit(lesson: Problem, answer: blind.Answer) -> tuple[int, int]:
        pairs = zip(reversed(lesson.page), reversed(test.page), strict=False)
        return sum(a == b for (a, _), (b, _) in pairs), sum(
            test.accepts(answer, m) for m in test.right
        )

    rated = ((merit(lesson, answer), answer) for lesson in lessons for answer in lesson.key)
    return max(rated, key=lambda pair: pair[0])[1]


def _unevenness(tests: Sequence[Problem], measure: str) -> int:
    """By how much, in all, steps or fixes are right more often than an even share of them."""
    if measure == blind.PREDICTION:  # The cap on actions sees to that.
        return 0
    even = math.ceil(round(sum(test.chances[measure] for test in tests), 6))
    counts = Counter(answer for test in tests for answer in test.right[measure])
    return sum(count - even for count in counts.values() if count > even)


def _out_of_fold(learn: Callable[[Sequence[Problem]], Solver], known: Sequence[Problem]) -> Solver:
    """A solver that has learned from most candidates, but not from the one that it answers.

    It does know any further candidates that look the same, as an experienced guesser would.
    """
    fold_of = {kind: number % FOLDS for number, kind in enumerate(dict.fromkeys(known))}
    solvers = [
        learn([*(Counter(known) - Counter(k for k in fold_of if fold_of[k] == fold)).elements()])
        for fold in range(FOLDS)
    ]
    return lambda problem: solvers[fold_of.get(problem, 0)](problem)
