"""The futures of one moment, as a tree that simulates each distinct step once."""

from collections.abc import Hashable

from explainers.sequences.failures import Actions
from explainers.tasks.protocol import Moment, Task


class Branch:
    """Actions that do the same lead to the same `Branch` object, so `is` compares outcomes."""

    __slots__ = ("_by_action", "_by_state", "depth", "moment")

    def __init__(self, moment: Moment, depth: int = 0) -> None:
        self.moment = moment
        self.depth = depth
        self._by_action: dict[int, Branch] = {}
        self._by_state: dict[Hashable, Branch] = {}

    @property
    def is_over(self) -> bool:
        return self.moment.failed or self.moment.ended

    def after(self, action: int) -> "Branch":
        if self.is_over:
            return self
        if action not in self._by_action:
            child = Branch(self.moment.after(action), self.depth + 1)
            self._by_action[action] = self._by_state.setdefault(child.moment.fingerprint(), child)
        return self._by_action[action]

    def follow(self, actions: Actions) -> "Branch":
        """Stops early at a failure or at the episode's end."""
        branch = self
        for action in actions:
            branch = branch.after(action)
        return branch

    def can_survive(self, steps: int, action_count: int) -> bool:
        """Whether some `steps` further actions avoid failure, or reach the episode's end."""
        if self.is_over or steps == 0:
            return not self.moment.failed
        return any(
            self.after(action).can_survive(steps - 1, action_count)
            for action in range(action_count)
        )


def plainest(task: Task, root: Branch, factual: Actions, actions: Actions) -> Actions:
    """The same outcome, with edits that do nothing undone and idle named as idle."""
    idle = () if task.idle_action is None else (task.idle_action,)
    branch, plain = root, []
    for original, action in zip(factual, actions, strict=True):
        reached = branch.after(action)
        names = (original, *idle, *range(len(task.actions)))
        plain.append(next(name for name in names if branch.after(name) is reached))
        branch = reached
    return tuple(plain)


def without_effect(task: Task, root: Branch, actions: Actions) -> tuple[bool, ...]:
    """Which actions are no different from idling, such as speeding up at top speed."""
    idle = task.idle_action
    before = [root.follow(actions[:step]) for step in range(len(actions))]
    return tuple(
        idle is not None and action != idle and branch.after(action) is branch.after(idle)
        for branch, action in zip(before, actions, strict=True)
    )
