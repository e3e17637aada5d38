"""Audit stored scenarios with the blind solvers: can their test be passed without understanding?"""

from collections.abc import Mapping, Sequence
from typing import Any

from analysis.blind_solvers import MIXED, Audit, Problem, audit, read_guesses
from studyplatform.stimuli.balancing import groups_of
from studyplatform.stimuli.models import Scenario, StimulusSet

MAX_ANSWERS, MAX_PAIRS = 20_000, 50_000
"""So that an audit, which is made while a page loads, takes about a second at most."""


def audit_scenarios(
    training: Sequence[Scenario], tests: Sequence[Scenario], title: str = "The test"
) -> Audit | None:
    """The audit of those that have a key. None if no test has one."""
    training, tests = ([one for one in group if one.answer_key] for group in (training, tests))
    if not tests:
        return None
    everything = [*training, *tests]
    answers = sum(max(len(one.steps), 1) * len(one.actions) for one in everything)
    if answers > MAX_ANSWERS or len(training) * len(tests) > MAX_PAIRS:
        return Audit(title=title, marks=[], twins=[])
    keys = dict.fromkeys(action["key"] for one in everything for action in one.actions)
    numbers = {key: number for number, key in enumerate(keys)}
    # A study's pages load their scenarios without the provenance, which can be large.
    rows = Scenario.objects.filter(pk__in=[one.pk for one in tests])
    guesses = dict(rows.values_list("pk", "provenance__guesses"))
    lessons = [_problem(one, numbers, None) for one in training]
    return audit(lessons, [_problem(one, numbers, guesses[one.pk]) for one in tests], title)


def audit_groups(stimulus_set: StimulusSet) -> Audit | None:
    """The audit of the scenarios that are named for training and for testing."""
    groups, scenarios = groups_of(stimulus_set), stimulus_set.scenarios.defer("provenance")
    training, tests = (
        list(scenarios.filter(name__in=groups.get(group, ()))) for group in ("training", "testing")
    )
    return audit_scenarios(training, tests)


def _note(step: Mapping[str, Any]) -> str:
    return MIXED if step.get("mixed") else step.get("note", "")


def _problem(scenario: Scenario, numbers: Mapping[str, int], guesses: Any) -> Problem:
    return Problem(
        name=scenario.name,
        options=[numbers[action["key"]] for action in scenario.actions],
        page=[(numbers[step["action"]], _note(step)) for step in scenario.steps],
        key=frozenset((step, numbers[action]) for step, action in scenario.answers),
        guesses=read_guesses({"guesses": guesses}, numbers),
    )
