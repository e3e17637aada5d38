"""ACTER here, beside the paper's search on highway-env, on the same failures.

    python benchmarks/acter_speed.py [--failures 3]

The peer is the paper's algorithm as published: NSGA-II with 50 x 5 generations, each candidate
played in a copy of highway-env. It is spared what it can be: it stops a sequence at its crash, and
simulates the authors' 10 worlds for valid candidates only. Ours runs with its defaults, which do
more: the exact front, the look-ahead, 20 worlds, and 20 fresh ones. Times are processor time.
"""

import argparse
import time
from itertools import count, islice
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import ElementwiseProblem
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.operators.repair.rounding import RoundingRepair
from pymoo.optimize import minimize

from explainers.agents.pairing import prepare
from explainers.methods.acter.failures import Failure, find_failure
from explainers.methods.acter.properties import effort
from explainers.methods.acter.search import explain_failure
from explainers.methods.acter.settings import ActerSettings
from explainers.tasks.general.snapshots import copy_env
from explainers.tasks.general.task import GeneralTask
from explainers.tasks.protocol import Moment

POPULATION, GENERATIONS, WORLDS = 50, 5, 10


class PaperProblem(ElementwiseProblem):
    def __init__(self, task: GeneralTask, failure: Failure, rng: np.random.Generator) -> None:
        super().__init__(n_var=len(failure.factual), n_obj=4, n_ieq_constr=1, xl=0, xu=4, vtype=int)
        self.task, self.factual, self.start = task, failure.factual, failure.start(task)
        self.worlds = [task.resampled(self.start, rng) for _ in range(WORLDS)]

    def fails(self, moment: Moment, actions: tuple[int, ...]) -> bool:
        return any(m.failed for m in self.task.carry_on(copy_env(moment.state), moment, actions))

    def _evaluate(self, row: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        actions = tuple(map(int, row))
        is_invalid = self.fails(self.start, actions)
        doubt = 1.0 if is_invalid else np.mean([self.fails(w, actions) for w in self.worlds])
        out["F"] = [*effort(self.task.actions, self.factual, actions), doubt]
        out["G"] = [float(is_invalid)]


def paper_search(task: GeneralTask, failure: Failure) -> int:
    """The number of counterfactuals found."""
    rng, shape = np.random.default_rng(0), (POPULATION, len(failure.factual))
    near_factual = np.where(rng.random(shape) < 0.5, rng.integers(5, size=shape), failure.factual)
    algorithm = NSGA2(
        pop_size=POPULATION,
        sampling=near_factual,
        crossover=SBX(eta=3, vtype=float, repair=RoundingRepair()),
        mutation=PM(eta=3, vtype=float, repair=RoundingRepair()),
    )
    found = minimize(PaperProblem(task, failure, rng), algorithm, ("n_gen", GENERATIONS), seed=0).X
    return 0 if found is None else len(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--failures", type=int, default=3)
    task, agent = prepare("highway", "highway-dqn", None, None)
    peer, settings = GeneralTask(task.env_id, task.env_config), ActerSettings()
    failures = filter(None, (find_failure(task, agent, seed, settings.horizon) for seed in count()))
    ours_s = theirs_s = 0.0
    for failure in islice(failures, parser.parse_args().failures):
        began = time.process_time()
        ours = len(explain_failure(task, agent, failure, settings).counterfactuals)
        between = time.process_time()
        theirs = paper_search(peer, failure)
        own_s, peer_s = between - began, time.process_time() - between
        ours_s, theirs_s = ours_s + own_s, theirs_s + peer_s
        print(
            f"episode {failure.episode_seed}: ours {own_s:.3f} s for {ours} counterfactuals, "
            f"the paper's {peer_s:.0f} s for {theirs}",
            flush=True,
        )
    print(f"ratio: {theirs_s / ours_s:,.0f}")


if __name__ == "__main__":
    main()
