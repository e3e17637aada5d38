"""The paper's search: NSGA-II over action sequences, with validity as its one constraint."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.optimize import minimize

from explainers.methods.acter.judge import Judge, Score
from explainers.tasks.actions import Actions

Rows = NDArray[np.float64]  # (candidates, steps x numbers in an action)
MATING_ROUNDS = 3  # pymoo would try 100 times to find new children, where few may be left.
FIRST_MUTATION_RATE = 0.5
UNDO_SHARE = 0.3  # Of mutations to a changed action. Without them, amounts would never go back.


def search_nsga2(
    judge: Judge, population: int, generations: int, rng: np.random.Generator
) -> dict[Actions, Score]:
    """Every valid sequence met on the way, not only the last generation's."""
    problem = _Sequences(judge)
    # pymoo's own operators blend numbers, which is wrong where they name actions.
    algorithm = NSGA2(
        pop_size=population,
        sampling=_encode(_first_population(judge, population, rng)),
        crossover=_StepwiseCrossover(n_parents=2, n_offsprings=2),
        mutation=_StepwiseMutation(),
        repair=_Plainest(),
    )
    algorithm.mating.n_max_iterations = MATING_ROUNDS
    minimize(problem, algorithm, ("n_gen", generations), seed=int(rng.integers(2**31)))
    return problem.valid


def _first_population(judge: Judge, size: int, rng: np.random.Generator) -> list[Actions]:
    """Every one-action edit, then noisy copies of the factual sequence."""
    edits = [edit for step in range(len(judge.factual)) for edit in judge.single_edits(step)]
    copies = range(size - len(edits))
    return edits + [_mutated(judge, judge.factual, FIRST_MUTATION_RATE, rng) for _ in copies]


def _mutated(judge: Judge, actions: Actions, rate: float, rng: np.random.Generator) -> Actions:
    mutated = list(actions)
    for step in np.flatnonzero(rng.random(len(actions)) < rate):
        undo = actions[step] != judge.factual[step] and rng.random() < UNDO_SHARE
        mutated[step] = judge.factual[step] if undo else judge.space.mutate(actions[step], rng)
    return tuple(mutated)


def _encode(sequences: list[Actions]) -> Rows:
    return np.array(sequences, dtype=float).reshape(len(sequences), -1)


class _Sequences(Problem):
    def __init__(self, judge: Judge) -> None:
        super().__init__(n_var=np.size(judge.factual), n_obj=len(Score._fields), n_ieq_constr=1)
        self.judge = judge
        self.valid: dict[Actions, Score] = {}

    def decode(self, rows: Rows) -> list[Actions]:
        factual = np.array(self.judge.factual)
        sequences = rows.astype(factual.dtype).reshape(len(rows), *factual.shape).tolist()
        return [tuple(s) if factual.ndim == 1 else tuple(map(tuple, s)) for s in sequences]

    def _evaluate(self, rows: Rows, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        candidates = self.decode(rows)
        invalidity = [self.judge.invalidity(actions) for actions in candidates]
        for actions, invalid in zip(candidates, invalidity, strict=True):
            if not invalid:
                self.valid[actions] = self.judge.score(actions)
        # pymoo ranks invalid candidates by their violation alone, so they need no score.
        out["F"] = np.array(
            [self.valid.get(actions, (0.0,) * self.n_obj) for actions in candidates]
        )
        out["G"] = np.array(invalidity, dtype=float)


class _StepwiseCrossover(Crossover):
    def _do(self, problem: _Sequences, parents: Any, *, random_state: Any, **_: Any) -> Any:
        cross, couples = (
            problem.judge.space.cross,
            [*zip(*map(problem.decode, parents), strict=True)],
        )

        def child(first: Actions, second: Actions) -> Actions:
            pairs = zip(first, second, strict=True)
            return tuple(a if a == b else cross(a, b, random_state) for a, b in pairs)

        return np.stack([_encode([child(*couple) for couple in couples]) for _ in range(2)])


class _StepwiseMutation(Mutation):
    def _do(self, problem: _Sequences, rows: Rows, *, random_state: Any, **_: Any) -> Rows:
        judge, rate = problem.judge, 1 / len(problem.judge.factual)
        return _encode([_mutated(judge, a, rate, random_state) for a in problem.decode(rows)])


class _Plainest(Repair):
    def _do(self, problem: _Sequences, rows: Rows, **_: Any) -> Rows:
        return _encode([problem.judge.plainest(actions) for actions in problem.decode(rows)])
