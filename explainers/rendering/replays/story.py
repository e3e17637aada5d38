"""What each role tells about a failure. Clip, filmstrip and text are all made from a `Story`.

Only a counterfactual's story holds the alternative, so the others cannot give it away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from explainers.core.words import failure_phrase, joined
from explainers.rendering.footage import Footage
from explainers.rendering.lettering import Lettering


@dataclass(frozen=True)
class Decision:
    label: str
    note: str = ""


@dataclass(frozen=True, eq=False)
class Take:
    footage: Footage
    decisions: tuple[Decision, ...]
    lettering: Lettering
    is_alternative: bool = False
    marks: dict[int, str] = field(default_factory=dict)
    """For each decision that is singled out, by its index, the name of its word."""

    def say(self, name: str, /, **values: object) -> str:
        """One of the words in the section `acter`."""
        failure = failure_phrase(self.footage.judge.rule.noun)
        return self.lettering.words(f"acter.{name}", failure=failure, **values)

    @property
    def title(self) -> str:
        return self.say("would_have_happened" if self.is_alternative else "happened")

    @property
    def fails(self) -> bool:
        return self.footage.end.is_lost

    @property
    def outcome(self) -> str:
        return self.say("failed" if self.fails else "avoided")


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

    @property
    def lettering(self) -> Lettering:
        return self.takes[0].lettering


def plain(factual: Take) -> Story:
    return Story((factual,), factual.say("ended"))


def non_actionable(factual: Take, faults: Sequence[int]) -> Story:
    say = factual.say
    sentences = {step: say("mistake_card", number=step + 1) for step in faults}
    return Story(
        (_marked(factual, faults, "mark_mistake"),),
        say("avoidable_several" if faults[1:] else "avoidable", **_numbers(faults)),
        {step: say("mistake_callout", **_named(factual, step)) for step in faults},
        Card(say("mistake_title"), say("mistake_waiting"), sentences),
    )


def counterfactual(factual: Take, alternative: Take, faults: Sequence[int]) -> Story:
    say = factual.say
    changed = replace(_marked(alternative, faults, "mark_changed"), is_alternative=True)
    first, second = (alternative.decisions[step].label for step in (faults[0], faults[-1]))
    fix = {1: "fix", 2: "fix_two"}.get(len(faults), "fix_several")
    return Story(
        (_marked(factual, faults, "mark_mistake"), changed),
        say(fix, action=first, first=first, second=second, **_numbers(faults)),
        {
            step: say(
                "change_callout", taken=factual.decisions[step].label, **_named(changed, step)
            )
            for step in faults
        },
    )


def key_moment(factual: Take, step: int | None) -> Story:
    """For a method that points at a decision but has no fix. It claims no more than that."""
    say = factual.say
    if step is None:
        card = Card(say("key_title"), say("key_none_card"), {})
        return Story((factual,), say("key_none"), card=card)
    sentence = say("key_found", number=step + 1)
    return Story(
        (_marked(factual, [step], "mark_key"),),
        sentence,
        {step: say("key_callout", **_named(factual, step))},
        Card(say("key_title"), say("key_waiting"), {step: sentence}),
    )


def _marked(take: Take, steps: Sequence[int], word: str) -> Take:
    return replace(take, marks=dict.fromkeys(steps, word))


def _named(take: Take, step: int) -> dict[str, object]:
    return {"number": step + 1, "action": take.decisions[step].label}


def _numbers(steps: Sequence[int]) -> dict[str, object]:
    *others, last = (step + 1 for step in steps)
    listed = [joined("general.comma", others)] if others else []
    return {"number": last, "numbers": joined("general.and", [*listed, last])}
