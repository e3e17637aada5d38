"""Which failures make a fair question: those with one right answer."""

from dataclasses import dataclass

from explainers.sequences.branches import Branch
from explainers.sequences.failures import Actions, Failure, edited
from explainers.tasks.protocol import Task


@dataclass(frozen=True)
class AnswerKey:
    step: int
    """An index into the factual actions."""
    actions: Actions
    """The replacements, which all do the same."""


def answer_key(task: Task, failure: Failure, lookahead: int) -> AnswerKey | None:
    """The only single-action fix, provided that it lasts.

    A second fix rules the failure out even if it merely postpones it: within the steps on the
    screen, a participant who gave that answer would be right.
    """
    root, count = Branch(failure.start), len(task.actions)
    fixes: dict[Branch, list[tuple[int, int]]] = {}
    for step in range(len(failure.factual)):
        for action in range(count):
            end = root.follow(edited(failure.factual, step, action))
            if not end.moment.failed:
                fixes.setdefault(end, []).append((step, action))
    if len(fixes) != 1:
        return None
    [(end, edits)] = fixes.items()
    if not end.can_survive(lookahead, count):
        return None
    return AnswerKey(edits[0][0], tuple(action for _, action in edits))
