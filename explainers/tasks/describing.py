"""Give a task its description, and bring its failure and its actions' names in line with it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from explainers.core.errors import SettingError
from explainers.tasks.actions import Choices
from explainers.tasks.description import TaskDescription, description_of
from explainers.tasks.failure_rules import NO_FAILURE, Step, is_wrecked, read_rule


def describe(task: Any, given: TaskDescription | None) -> Any:
    """`given` amends the task's own description. The task was made with the failure to use."""
    description = description_of(task).amended(given)
    if given and given.actions:
        task.actions = _renamed(task, given.actions)
    if task.rule.name not in (description.failure, NO_FAILURE.name):
        # Another failure than the described one keeps only the words that came with it.
        texts = {"failure": "", "failure_name": task.rule.noun, "failure_text": ""}
        if given and not given.failure:
            texts |= given.model_dump(include=set(texts), exclude_unset=True)
        description = description.model_copy(update=texts)
    elif "failure_name" not in description.model_fields_set and description.failure:
        noun = read_rule(description.failure).noun
        description = description.model_copy(update={"failure_name": noun})
    if given and given.success and task.rule.name != NO_FAILURE.name:
        ends_badly = partial(_ends_otherwise, read_rule(given.success).test)
        task.rule = replace(task.rule, ruin=ends_badly)
        if task.rule.is_guess:
            task.rule, task.notice = replace(task.rule, test=ends_badly, is_guess=False), ""
    if task.rule.name != NO_FAILURE.name:
        task.rule = replace(task.rule, noun=description.failure_name)
    if description.success:
        task.rule = replace(task.rule, success=read_rule(description.success).test)
    labels = [*map(task.actions.label, task.actions.all or ())]
    if len(labels) != len(description.actions):
        description = description.model_copy(update={"actions": [], "action_effects": []})
    task.description = description
    return task


def _ends_otherwise(success: Callable[[Step], bool], step: Step) -> bool:
    return (step.terminated and not success(step)) or is_wrecked(step)


def _renamed(task: Any, labels: list[str]) -> Choices:
    if not isinstance(task.actions, Choices):
        raise SettingError("description", f"Only discrete actions can be named, not {task.name}'s.")
    if len(labels) != (count := len(task.actions.all or ())):
        raise SettingError(
            "description",
            f"The description names {len(labels)} actions, but {task.name} has {count}.",
        )
    return task.actions.renamed(labels)
