"""The paper's search: NSGA-II over action sequences, with validity as its one constraint."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.mutation import Mutation
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.optimize import minimize
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from explainers.sequences.failures import Actions, edited
from explainers.sequences.properties import Judge

Population = NDArray[np.int64]  # (candidates, steps)
MATING_ROUNDS = 5  # pymoo would try 100 times to find new children, where few may be left.


def search_nsga2(
    judge: Judge, population: int, generations: int, rng: np.random.Generator
) -> list[Actions]:
    """The Pareto front of every valid sequence met on the way; empty if none was."""
    problem = _Sequences(judge)
    # Actions are names, not amounts, so pymoo's default operators, which blend numbers, are unfit.
    algorithm = NSGA2(
        pop_size=population,
        sampling=_first_population(judge, population, rng),
        crossover=UniformCrossover(),
        mutation=_OtherAction(),
        repair=_Plainest(),
    )
    algorithm.mating.n_max_iterations = MATING_ROUNDS
    minimize(problem, algorithm, ("n_gen", generations), seed=int(rng.integers(2**31)))
    valid = sorted(problem.valid)
    if not valid:
        return []
    scores = np.array([problem.valid[actions] for actions in valid])
    return [valid[i] for i in NonDominatedSorting().do(scores, only_non_dominated_front=True)]


def _first_population(judge: Judge, size: int, rng: np.random.Generator) -> Population:
    """Every one-action edit, then noisy copies of the factual sequence."""
    factual, count = judge.factual, len(judge.task.actions)
    edits = [
        edited(factual, step, action)
        for step in range(len(factual))
        for action in range(count)
        if action != factual[step]
    ]
    copies = np.tile(factual, (max(size - len(edits), 0), 1))
    return np.vstack([edits, _mutated(copies, count, 0.5, rng)])


def _mutated(rows: Population, count: int, rate: float, rng: np.random.Generator) -> Population:
    other = (rows + rng.integers(1, count, size=rows.shape)) % count
    return np.where(rng.random(rows.shape) < rate, other, rows)


def _sequences(rows: Population) -> list[Actions]:
    return [tuple(row) for row in rows.astype(int).tolist()]


class _Sequences(Problem):
    def __init__(self, judge: Judge) -> None:
        top = len(judge.task.actions) - 1
        super().__init__(n_var=len(judge.factual), n_obj=4, n_ieq_constr=1, xl=0, xu=top, vtype=int)
        self.judge = judge
        self.valid: dict[Actions, tuple[float, ...]] = {}

    def _evaluate(self, rows: Population, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        candidates = _sequences(rows)
        invalidity = [self.judge.invalidity(actions) for actions in candidates]
        for actions, invalid in zip(candidates, invalidity, strict=True):
            if not invalid:
                self.valid[actions] = self.judge.objectives(actions)
        # pymoo ranks invalid candidates by their violation alone, so they need no simulation.
        out["F"] = np.array([self.valid.get(actions, (0.0,) * 4) for actions in candidates])
        out["G"] = np.array(invalidity, dtype=float)


class _OtherAction(Mutation):
    def _do(self, problem: _Sequences, rows: Population, *, random_state: Any, **_: Any) -> Any:
        return _mutated(rows, len(problem.judge.task.actions), 1 / problem.n_var, random_state)


class _Plainest(Repair):
    def _do(self, problem: _Sequences, rows: Population, **_: Any) -> Population:
        return np.array([problem.judge.plainest(actions) for actions in _sequences(rows)])
