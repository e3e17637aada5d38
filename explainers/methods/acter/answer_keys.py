"""Which failures make a fair question: those with one right answer."""

from explainers.core.scenario import AnswerKey
from explainers.methods.acter.failures import edited
from explainers.tasks.actions import Action, Actions
from explainers.tasks.futures import Branch


def answer_key(root: Branch, factual: Actions, lookahead: int) -> AnswerKey | None:
    """The only single-action fix, provided that it lasts.

    A second fix rules the failure out even if it merely postpones it: within the steps on the
    screen, a participant who gave that answer would be right.
    """
    fixes: dict[Branch, list[tuple[int, Action]]] = {}
    for step in range(len(factual)):
        for action in root.meter.task.actions.all or ():
            end = root.follow(edited(factual, step, action))
            if not end.is_lost:
                fixes.setdefault(end, []).append((step, action))
    if len(fixes) != 1:
        return None
    [(end, edits)] = fixes.items()
    if not end.can_survive(lookahead, factual[-1]):
        return None
    return AnswerKey(tuple(action for _, action in edits), step=edits[0][0])
