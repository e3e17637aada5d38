"""What each role tells about a failure. Clip, filmstrip and text are all made from a `Story`.

Only a counterfactual's story holds the alternative, so the others cannot give it away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from explainers.rendering.footage import Footage


@dataclass(frozen=True)
class Decision:
    label: str
    note: str = ""


@dataclass(frozen=True, eq=False)
class Take:
    footage: Footage
    decisions: tuple[Decision, ...]
    title: str = "What happened"
    marks: dict[int, str] = field(default_factory=dict)
    """A word for each decision that is singled out, by its index."""

    @property
    def fails(self) -> bool:
        return self.footage.end.is_lost

    @property
    def failure(self) -> str:
        return self.footage.judge.rule.noun

    @property
    def outcome(self) -> str:
        return self.failure.capitalize() if self.fails else f"No {self.failure}"


@dataclass(frozen=True)
class Card:
    """Stands where a counterfactual has its second panel."""

    title: str
    waiting: str
    sentences: dict[int, str]


@dataclass(frozen=True)
class Story:
    takes: tuple[Take, ...]
    conclusion: str
    callouts: dict[int, str] = field(default_factory=dict)
    """The clip stops to say these, at the decisions of these indices."""
    card: Card | None = None

    @property
    def is_explained(self) -> bool:
        return bool(self.callouts or self.card)


def plain(factual: Take) -> Story:
    return Story((factual,), f"These decisions ended in a {factual.failure}")


def non_actionable(factual: Take, faults: Sequence[int]) -> Story:
    led_to = f"was a mistake that led to the {factual.failure}"
    sentences = {step: f"Decision {step + 1} {led_to}" for step in faults}
    return Story(
        (_marked(factual, faults, "mistake"),),
        f"The {factual.failure} could have been avoided at {_decisions(faults)}",
        {step: f"{_named(factual, step)} was a mistake" for step in faults},
        Card("What went wrong", "Watch for the mistake", sentences),
    )


def counterfactual(factual: Take, alternative: Take, faults: Sequence[int]) -> Story:
    changed = replace(_marked(alternative, faults, "changed"), title="What would have happened")
    labels = " and ".join(f"“{alternative.decisions[step].label}”" for step in faults)
    change = f"{labels} at" if len(faults) <= 2 else "Changing"
    return Story(
        (_marked(factual, faults, "mistake"), changed),
        f"{change} {_decisions(faults)} would have avoided the {factual.failure}",
        {s: f"{_named(alternative, s)}, not “{factual.decisions[s].label}”" for s in faults},
    )


def key_moment(factual: Take, step: int | None) -> Story:
    """For a method that points at a decision but has no fix. It claims no more than that."""
    if step is None:
        return Story(
            (factual,), "No decision stood out", card=Card("Key moment", "None stood out", {})
        )
    sentence = f"Decision {step + 1} stood out as the key moment"
    return Story(
        (_marked(factual, [step], "key"),),
        sentence,
        {step: f"{_named(factual, step)} stood out"},
        Card("Key moment", "Watch for the key moment", {step: sentence}),
    )


def _marked(take: Take, steps: Sequence[int], word: str) -> Take:
    return replace(take, marks=dict.fromkeys(steps, word))


def _named(take: Take, step: int) -> str:
    return f"Decision {step + 1}: “{take.decisions[step].label}”"


def _decisions(steps: Sequence[int]) -> str:
    *others, last = (str(step + 1) for step in steps)
    return f"decisions {', '.join(others)} and {last}" if others else f"decision {last}"
