"""Pick scenarios so that no constant answer does well."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from studyplatform.refusal import Refusal
from studyplatform.stimuli.models import Scenario, StimulusSet

GROUPS = ("training", "testing")
GROUP_NAME = re.compile(rf"({'|'.join(GROUPS)})[-_]?\d+", re.IGNORECASE)

Key = tuple[int | str, ...]
"""The steps, if there are any, and the actions."""


def groups_of(stimulus_set: StimulusSet) -> dict[str, list[str]]:
    """The names of the scenarios that were made, or named, for training and for testing."""
    names = stimulus_set.scenarios.values_list("name", flat=True)
    found = [match for name in names if (match := GROUP_NAME.fullmatch(name))]
    groups = {group: [m[0] for m in found if m[1].lower() == group] for group in GROUPS}
    return {group: members for group, members in groups.items() if members}


def pick_balanced(scenarios: Sequence[Scenario], count: int) -> list[Scenario]:
    """With each step and each action the answer about equally often; otherwise the first ones."""
    keyed = [scenario for scenario in scenarios if scenario.answer_key] or scenarios
    if len(keyed) < count:
        kind = "scenarios with an answer key" if len(keyed) < len(scenarios) else "scenarios"
        raise Refusal(f"Only {len(keyed)} {kind} are left to pick from, not {count}.")
    by_key = defaultdict(list)
    for scenario in keyed:
        by_key[_key(scenario)].append(scenario)
    taken = _even_out({key: len(own) for key, own in by_key.items()}, count)
    picked = {scenario.pk for key, own in by_key.items() for scenario in own[: taken[key]]}
    return [scenario for scenario in keyed if scenario.pk in picked]


def _key(scenario: Scenario) -> Key:
    steps = {step for step, _ in scenario.answers if step}
    return (*sorted(steps), *sorted({action for _, action in scenario.answers}))


def _even_out(supply: dict[Key, int], count: int) -> Counter[Key]:
    """Take the key that adds least to the sum of squared counts; then swap while that helps."""
    taken, answers = Counter[Key](), Counter[int | str]()

    def cost(key: Key) -> int:
        return sum(2 * answers[part] + 1 for part in key)

    def cheapest() -> Key:
        return min((key for key in supply if taken[key] < supply[key]), key=cost)

    def change(key: Key, by: int) -> None:
        taken[key] += by
        answers.update(dict.fromkeys(key, by))

    for _ in range(count):
        change(cheapest(), 1)
    improved = True
    while improved:
        improved = False
        for key in list(+taken):
            change(key, -1)
            is_better = cost(other := cheapest()) < cost(key)
            change(other if is_better else key, 1)
            improved |= is_better
    return taken
