"""Audit a study's tests with the blind solvers, as each group of participants meets them."""

from collections.abc import Iterator, Sequence

from analysis.blind_solvers import Audit
from studyplatform.stimuli.auditing import audit_scenarios
from studyplatform.studies.layout import Layout, Slot

Names = tuple[str, ...]


def audit_study(layout: Layout) -> list[Audit]:
    """One audit for each different test. Groups that see the same scenarios share it."""
    audiences: dict[tuple[str, Names, Names], list[str]] = {}
    for arm in layout.arms.values():
        for test in _tests(layout, layout.slots(arm.key)):
            audiences.setdefault(test, []).append(arm.label)
    audits = []
    for (kind, *groups), labels in audiences.items():
        whose = f" of {', '.join(labels)}" * (len(labels) < len(layout.arms))
        training, tests = ([layout.scenarios[name] for name in names] for names in groups)
        audits.append(audit_scenarios(training, tests, f"The {kind}{whose}"))
    return [audit for audit in audits if audit]


def guessable_tests(layout: Layout) -> list[str]:
    """A warning for each way in which a test can be passed without understanding."""
    return [warning for audit in audit_study(layout) for warning in audit.warnings]


def _tests(layout: Layout, slots: Sequence[Slot]) -> Iterator[tuple[str, Names, Names]]:
    """The pre-test and the test: each with the scenarios of its training, and its own."""
    shown = [slot for slot in slots if slot.item.scenario in layout.scenarios]
    asked = [s for s in shown if s.phase.kind == "testing" and s.item.uses_scenario_key]
    training = _names([slot for slot in shown if slot.phase.kind == "training"])
    yield "pre-test", (), _names([slot for slot in asked if slot.phase.pre_test])
    yield "test", training, _names([slot for slot in asked if not slot.phase.pre_test])


def _names(slots: Sequence[Slot]) -> Names:
    return tuple(sorted({slot.item.scenario for slot in slots}))
