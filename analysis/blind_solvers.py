"""Blind solvers: ways to answer a test without its pictures, and the audit of a test by them.

A test that they pass measures no understanding of the agent. The explainers choose scenarios
against them, and the platform audits a study with them, so only the standard library is used.
Every solver is deterministic, and none depends on the order of the training items.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, Literal

Measure = Literal["identification", "correction", "prediction"]
IDENTIFICATION: Final = "identification"
CORRECTION: Final = "correction"
PREDICTION: Final = "prediction"
CONSTANT, NEAREST, TREE = "the best constant answer", "the nearest training item", "a small tree"
FROM_THE_END = "a constant answer counted from the end"
TASKS: dict[Measure, str] = {
    IDENTIFICATION: "finding the step at fault",
    CORRECTION: "finding the step and its fix",
    PREDICTION: "predicting the next action",
}
TREE_DEPTH = 6
MIXED = "mostly"
"""The note of a decision that was only mostly its action, so that holding that is a change too."""

Answer = tuple[int | None, int | None]
"""A step, from 1, and an action's number. A part that the measure does not ask for is None."""
Feature = tuple[Any, ...]
Solver = Callable[["Problem"], Answer | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """An item as it is without its picture. Actions are numbered alike in all problems."""

    name: str = ""
    options: Sequence[int]
    """The actions on offer."""
    page: Sequence[tuple[int, str]] = ()
    """The action and the note of each decision that is listed."""
    key: frozenset[Answer]
    guesses: Mapping[str, Answer] = field(default_factory=dict)
    """The answers of solvers that had to be run elsewhere, such as another policy, by name."""

    @cached_property
    def right(self) -> dict[str, frozenset[Answer]]:
        """The right answers under each measure that the item has."""
        measures = [IDENTIFICATION, CORRECTION] if any(s for s, _ in self.key) else [PREDICTION]
        return {m: frozenset(_part(answer, m) for answer in self.key) for m in measures}

    @cached_property
    def sheet(self) -> "Sheet":
        return _sheet(self)

    @cached_property
    def chances(self) -> dict[str, float]:
        """The share of the allowed answers that are right, under each measure."""
        allowed = {m: {_part(answer, m) for answer in self.sheet.answers} for m in self.right}
        return {m: len(own & self.right[m]) / max(len(own), 1) for m, own in allowed.items()}

    @cached_property
    def likeness(self) -> tuple[Any, ...] | None:
        """Equal for two problems with the same actions and key. None if no action is listed."""
        return (tuple(action for action, _ in self.page), self.key) if self.page else None

    def accepts(self, answer: Answer | None, measure: str) -> bool:
        return answer is not None and _part(answer, measure) in self.right[measure]


@dataclass(frozen=True)
class Sheet:
    """The answers that a problem allows. A set of them is a number, with a bit for each."""

    answers: list[Answer]
    right: int
    features: dict[Feature, int]


@dataclass(frozen=True)
class Marks:
    """How many of a test's items each solver gets right, under one measure."""

    measure: Measure
    items: int
    chance: float
    """How many a random answer gets right, on average."""
    constant: int
    solvers: dict[str, int]

    @property
    def task(self) -> str:
        return TASKS[self.measure]

    @property
    def too_good(self) -> list[str]:
        """The solvers that pass the test, of which the constant answer may be one."""
        passes = [CONSTANT] * (self.constant > constant_bound(self.items))
        most = bound(self.constant, self.items)
        return passes + [name for name, score in sorted(self.solvers.items()) if score > most]

    @property
    def faults(self) -> Iterator[str]:
        if CONSTANT in self.too_good:
            yield f"one and the same answer is right in {self.constant} of {self.items}"
        if names := [name for name in self.too_good if name in self.solvers]:
            scores = (f"{name} scores {self.solvers[name]} of {self.items}" for name in names)
            yield f"{' and '.join(scores)}, where {CONSTANT} scores {self.constant}"


@dataclass(frozen=True)
class Audit:
    """What the blind solvers make of one test."""

    title: str
    marks: list[Marks]
    """Empty if the test was too large to audit."""
    twins: list[tuple[str, str]]
    """Each test item that has the actions and the key of a training item, with that item."""

    @property
    def warnings(self) -> list[str]:
        if not self.marks:
            return [f"{self.title} is too large to be checked with blind solvers."]
        found = [
            f"{self.title} can be passed without understanding. In {marks.task}, {fault}."
            for marks in self.marks
            for fault in marks.faults
        ]
        if pairs := ", ".join(f"{test} as {lesson}" for test, lesson in self.twins):
            found.append(f"{self.title} repeats the training, in actions and key: {pairs}.")
        return found

    @property
    def solvers(self) -> list[str]:
        """The columns of a table of the marks."""
        return [CONSTANT, *sorted({name for marks in self.marks for name in marks.solvers})]

    @property
    def rows(self) -> list[tuple[Marks, list[tuple[int | None, bool]]]]:
        """For each measure, each solver's score if it has one, and whether that is too good."""
        scores = ((marks, {CONSTANT: marks.constant} | marks.solvers) for marks in self.marks)
        return [(m, [(own.get(n), n in m.too_good) for n in self.solvers]) for m, own in scores]


def audit(training: Sequence[Problem], tests: Sequence[Problem], title: str = "The test") -> Audit:
    """Score every solver on the tests, after it has learned from the training items."""
    marks = []
    for measure in TASKS:
        if own := [test for test in tests if measure in test.right]:
            solvers = learners([one for one in training if measure in one.right]) | guessers(own)
            scores = {
                name: sum(test.accepts(solver(test), measure) for test in own)
                for name, solver in solvers.items()
            }
            if len({len(test.page) for test in own}) > 1:
                scores[FROM_THE_END] = _best_from_the_end(own, measure)
            chance = round(sum(test.chances[measure] for test in own), 6)
            marks.append(Marks(measure, len(own), chance, best_constant(own, measure), scores))
    taught = {lesson.likeness: lesson.name for lesson in reversed(training) if lesson.likeness}
    twins = [(test.name, taught[test.likeness]) for test in tests if test.likeness in taught]
    return Audit(title, marks, twins)


def bound(constant: int, items: int) -> int:
    """The most that a solver may score: the best constant's score, and one item in ten."""
    return constant + items // 10


def constant_bound(items: int) -> int:
    """The most that a constant answer may score: half, as it must with two actions."""
    return math.ceil(items / 2)


def best_constant(problems: Sequence[Problem], measure: str) -> int:
    """In how many of the problems one and the same answer is right."""
    counts = Counter(answer for one in problems for answer in one.right.get(measure, ()))
    return max(counts.values(), default=0)


def _best_from_the_end(problems: Sequence[Problem], measure: str) -> int:
    """As `best_constant`, for an answer such as "the last decision"."""
    answers = ((one, answer) for one in problems for answer in one.right[measure])
    counts = Counter((step and len(one.page) - step, action) for one, (step, action) in answers)
    return max(counts.values(), default=0)


def learners(training: Sequence[Problem]) -> dict[str, Solver]:
    """The solvers that read the page, or none if no training item lists its decisions."""
    if not (lessons := [one for one in training if one.page]):
        return {}
    return {NEAREST: nearest(lessons), TREE: tree(lessons)}


def guessers(problems: Sequence[Problem]) -> dict[str, Solver]:
    """A solver for each name under which some problem carries a guess."""

    def guesser(name: str) -> Solver:
        return lambda problem: problem.guesses.get(name)

    return {name: guesser(name) for name in sorted({n for one in problems for n in one.guesses})}


def read_guesses(provenance: Mapping[str, Any], number_of: Mapping[str, int]) -> dict[str, Answer]:
    """A scenario's `guesses`. Provenance is free-form, so what is no guess is passed over."""
    guesses, found = provenance.get("guesses"), dict[str, Answer]()
    for name, guess in guesses.items() if isinstance(guesses, Mapping) else ():
        if isinstance(guess, Mapping) and isinstance(action := guess.get("action"), str):
            step = guess.get("step")
            if action in number_of and (step is None or (isinstance(step, int) and step >= 1)):
                found[name] = step, number_of[action]
    return found


def nearest(lessons: Sequence[Problem]) -> Solver:
    """Answer as in the lesson whose page differs least. Further lessons settle a tie."""

    def solve(problem: Problem) -> Answer | None:
        votes: dict[int, list[Answer]] = defaultdict(list)
        for lesson in lessons:
            votes[_distance(problem, lesson)] += lesson.key
        left = problem.sheet.answers
        for distance in sorted(votes):
            if len(left) > 1:
                counts = Counter(votes[distance])
                most = max(counts.get(answer, 0) for answer in left)
                left = [answer for answer in left if counts.get(answer, 0) == most]
        return left[0] if left else None

    return solve


def tree(lessons: Sequence[Problem], depth: int = TREE_DEPTH) -> Solver:
    """Learn which answers tend to be right, as a decision tree on their features.

    A row is one answer to one lesson, so a rule such as "make the last lane change one step
    earlier" is a single path. The solver gives the first answer in the leaf that was most often
    right.
    """
    columns: dict[Feature, int] = defaultdict(int)
    right = size = 0
    for sheet in (lesson.sheet for lesson in lessons):
        for feature, rows in sheet.features.items():
            columns[feature] |= rows << size
        right, size = right | sheet.right << size, size + len(sheet.answers)
    grown = _leaves(sorted(columns.items()), right, (1 << size) - 1, depth)
    leaves = sorted(grown, key=lambda leaf: -leaf[0])

    def solve(problem: Problem) -> Answer | None:
        sheet = problem.sheet
        for _, path in leaves:
            rows = (1 << len(sheet.answers)) - 1
            for feature, holds in path:
                having = sheet.features.get(feature, 0)
                rows &= having if holds else ~having
            if rows:
                return sheet.answers[(rows & -rows).bit_length() - 1]
        return None

    return solve


def _leaves(
    columns: Sequence[tuple[Feature, int]], right: int, rows: int, depth: int
) -> Iterator[tuple[float, list[tuple[Feature, bool]]]]:
    """Each leaf's smoothed share of right answers, and its path. Splits are by Gini impurity."""
    count, hits = rows.bit_count(), (rows & right).bit_count()
    best, split = 1e-9, None
    for feature, having in columns if depth and 0 < hits < count else ():
        if 0 < (n := (rows & having).bit_count()) < count:
            h = (rows & having & right).bit_count()
            if (gain := h * h / n + (hits - h) ** 2 / (count - n) - hits * hits / count) > best:
                best, split = gain + 1e-9, (feature, having)
    if split is None:
        yield hits / (count + 1), []
        return
    for holds, part in ((True, rows & split[1]), (False, rows & ~split[1])):
        for share, path in _leaves(columns, right, part, depth - 1):
            yield share, [(split[0], holds), *path]


def _sheet(problem: Problem) -> Sheet:
    answers: list[Answer] = [(None, action) for action in problem.options]
    if PREDICTION not in problem.right:
        answers = [
            (step, action)
            for step, (taken, note) in enumerate(problem.page, start=1)
            for action in problem.options
            if action != taken or note == MIXED
        ]
    features: dict[Feature, int] = defaultdict(int)
    for place, answer in enumerate(answers):
        for feature in _features(problem.page, *answer):
            features[feature] |= 1 << place
    right = sum(1 << n for n, answer in enumerate(answers) if answer in problem.key)
    return Sheet(answers, right, features)


def _features(
    page: Sequence[tuple[int, str]], step: int | None, action: int | None
) -> Iterator[Feature]:
    """What the page says of an answer. The first number ranks features that split equally well."""
    taken = [own for own, _ in page]
    here = len(page) if step is None else step - 1
    places = {"here": here, "next": here + 1, "previous": here - 1, "last": len(page) - 1}
    if step is None:
        places["earlier"] = here - 2
    else:
        yield 0, "step", step
        yield 4, "is the first of its kind", taken[here] not in taken[:here]
        yield 4, "is the last of its kind", taken[here] not in taken[here + 1 :]
    yield 0, "action", action
    yield 4, "is taken somewhere", action in taken
    for name, place in places.items():
        if 0 <= place < len(page):
            yield 1 if name == "here" else 3, name, taken[place]
            yield 5, f"{name} has a note", bool(page[place][1])
            yield 6, f"{name} has the note", page[place][1]
            yield 2, f"action is as {name}", action == taken[place]
            if step is not None and name != "here":
                yield 4, f"here is as {name}", taken[here] == taken[place]


def _distance(first: Problem, second: Problem) -> int:
    """Between two pages, aligned at their ends. An action counts twice as much as a note."""
    pairs = zip(reversed(first.page), reversed(second.page), strict=False)
    unmatched = abs(len(first.page) - len(second.page))
    return 2 * unmatched + sum(2 * (a[0] != b[0]) + (a[1] != b[1]) for a, b in pairs)


def _part(answer: Answer, measure: str) -> Answer:
    step, action = answer
    return None if measure == PREDICTION else step, None if measure == IDENTIFICATION else action
