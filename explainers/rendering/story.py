"""What each role tells about a failure. Clip, filmstrip and text are all made from a `Story`.

Only the counterfactual role's story holds the alternative, so the others cannot give it away.
"""

from dataclasses import dataclass, field

from explainers.rendering.footage import Footage

NO_EFFECT = "no effect"


@dataclass(frozen=True)
class Decision:
    label: str
    note: str = ""


@dataclass(frozen=True, eq=False)
class Take:
    footage: Footage
    decisions: tuple[Decision, ...]
    title: str
    marks: dict[int, str] = field(default_factory=dict)
    """A word for each decision that is singled out, by its index."""

    @property
    def fails(self) -> bool:
        return self.footage.failed_at is not None

    @property
    def outcome(self) -> str:
        failure = self.footage.vocabulary.failure
        return failure.capitalize() if self.fails else f"No {failure}"


@dataclass(frozen=True)
class Story:
    factual: Take
    alternative: Take | None = None

    @property
    def takes(self) -> list[Take]:
        return [take for take in (self.factual, self.alternative) if take is not None]

    @property
    def faults(self) -> list[int]:
        return sorted(self.factual.marks)

    def callout(self, step: int) -> str:
        taken = self.factual.decisions[step].label
        if self.alternative is None:
            return f"Decision {step + 1}: “{taken}” was a mistake"
        return f"Decision {step + 1}: “{self.alternative.decisions[step].label}”, not “{taken}”"

    def conclusion(self) -> str:
        words = self.factual.footage.vocabulary
        if not self.faults:
            return f"These decisions ended in a {words.failure}"
        numbers = " and ".join(str(step + 1) for step in self.faults)
        at = f"decision{'s' if len(self.faults) > 1 else ''} {numbers}"
        if self.alternative is None:
            return f"The {words.failure} could have been avoided at {at}"
        labels = " and ".join(f"“{self.alternative.decisions[i].label}”" for i in self.faults)
        return f"{labels} at {at} would have avoided the {words.failure}"


def tell(
    factual: Footage,
    taken: tuple[Decision, ...],
    alternative: Footage,
    instead: tuple[Decision, ...],
) -> dict[str, Story]:
    """The story of each role."""
    faults = [i for i, (a, b) in enumerate(zip(taken, instead, strict=True)) if a.label != b.label]
    marked = Take(factual, taken, "What happened", dict.fromkeys(faults, "mistake"))
    changed = Take(
        alternative, instead, "What would have happened", dict.fromkeys(faults, "changed")
    )
    return {
        "plain": Story(Take(factual, taken, "What happened")),
        "non_actionable": Story(marked),
        "counterfactual": Story(marked, changed),
    }
