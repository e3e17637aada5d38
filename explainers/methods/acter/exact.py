"""The exact search: the whole Pareto front, or the proof that the failure was unavoidable.

Sequences are tried in order of how many actions they change. They share prefixes, actions that do
the same are tried once, and nothing is tried that a sure fix already dominates.
"""

from collections.abc import Callable, Iterator

from explainers.methods.acter.judge import Judge, Score, dominates, pareto_front
from explainers.tasks.actions import Actions
from explainers.tasks.futures import Branch


def search_exact(judge: Judge) -> dict[Actions, Score]:
    front: dict[Actions, Score] = {}
    sure: set[tuple[float, ...]] = set()

    def is_beaten(beginning: Actions) -> bool:
        return bool(sure) and _any_dominates(sure, judge.effort(beginning))

    for changes in range(1, len(judge.factual) + 1):
        for actions in valid_sequences(judge, changes, skip=is_beaten):
            effort = judge.effort(actions)
            # To join the front it must be surer than every fix that takes less effort.
            rivals = (score.doubt for score in front.values() if dominates(score[:3], effort))
            bar = min(rivals, default=2.0)
            doubt = judge.doubt(actions, limit=bar - 0.5 / len(judge.worlds))
            if doubt < bar:
                front = pareto_front({**front, actions: Score(*effort, doubt)})
                if doubt == 0:
                    sure.add(effort)
    return front


def valid_sequences(
    judge: Judge, changes: int, skip: Callable[[Actions], bool] = lambda beginning: False
) -> Iterator[Actions]:
    """Each valid outcome that changes exactly `changes` actions, under its plainest name.

    Later changes come first, since they are the ones that can dominate others.
    """
    factual = judge.factual

    def extend(branch: Branch, chosen: Actions, left: int) -> Iterator[Actions]:
        step = len(chosen)
        if left == 0:
            if judge.invalidity(actions := chosen + factual[step:]) == 0:
                yield actions
        elif not branch.is_over and left <= len(factual) - step:
            yield from extend(branch.after(factual[step]), (*chosen, factual[step]), left)
            earlier: list[Branch] = []
            for action in judge.options(step)[1:]:
                if skip((*chosen, action)):
                    continue
                outcome = branch.after(action)
                if outcome is not branch.after(factual[step]) and outcome not in earlier:
                    earlier.append(outcome)
                    yield from extend(outcome, (*chosen, action), left - 1)

    return extend(judge.root, (), changes)


def last_avoidable_step(judge: Judge) -> int | None:
    """The index of the last action before which some allowed sequence still avoids the failure."""
    k = len(judge.factual)

    def can_avoid(branch: Branch, step: int) -> bool:
        if step == k or branch.is_over:
            return branch.can_survive(judge.lookahead, judge.factual[-1])
        return any(can_avoid(branch.after(action), step + 1) for action in judge.options(step))

    steps = reversed(range(k))
    return next((s for s in steps if can_avoid(judge.root.follow(judge.factual[:s]), s)), None)


def _any_dominates(efforts: set[tuple[float, ...]], effort: tuple[float, ...]) -> bool:
    return any(dominates(other, effort) for other in efforts)
