"""What each role tells of a failure. Only a counterfactual's view names the alternative."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from explainers.core.run import Run
from explainers.core.scenario import FACTUAL, AnswerKey, Card, Panel, Replay
from explainers.core.words import failure_phrase, joined
from explainers.methods.acter.explanation import Explanation
from explainers.methods.acter.failures import Failure
from explainers.methods.acter.properties import Certainty
from explainers.methods.acter.settings import ActerSettings
from explainers.tasks.actions import Actions
from explainers.tasks.description import TaskDescription, description_of
from explainers.tasks.protocol import Task

LUCKY_BELOW = 0.9


@dataclass(frozen=True)
class Fix:
    """A counterfactual as a clip shows it, in decisions."""

    actions: Actions
    changed: tuple[int, ...]
    lasts: bool
    certainty: Certainty
    aftermath: Actions = ()
    is_for_a_time: bool = False
    """Whether the clip is to say for how long the fix is known to last."""


@dataclass(frozen=True)
class Searched:
    explanation: Explanation
    failure: Failure
    """In decisions, where the explanation is in steps."""
    fixes: dict[str, Fix]
    """By role."""
    key: AnswerKey | None
    shown: int = 0
    """The index of the explanation's counterfactual that the clips tell of."""


def views_of(found: Searched, task: Task, run: Run) -> dict[str, Replay]:
    why, fixes = found.explanation, found.fixes
    teller = _Teller(
        run,
        task.rule.noun,
        [*map(run.action_name, found.failure.factual)],
        description_of(task),
    )
    if why.bad_luck:
        return teller.bad_luck(fixes["counterfactual"])
    views = {"non_actionable": teller.mistakes(fixes["counterfactual"])}
    for role, fix in fixes.items():
        changes = {step: run.action_name(fix.actions[step]) for step in fix.changed}
        views[role] = teller.counterfactual(role, fix, changes)
    for role, baseline in why.baselines.items():
        if role not in fixes:
            views[role] = teller.key_moment(baseline.step and baseline.step - 1)
    return views


def rehearse_views(task: Task, settings: ActerSettings, run: Run) -> None:
    from explainers.rendering.lettering import Lettering
    from explainers.rendering.replays.rehearsal import OTHER, rehearse

    def samples(label: str) -> Iterator[Replay]:
        teller = _Teller(run, task.rule.noun, [label] * settings.horizon, description_of(task))
        yield from (teller.key_moment(None), teller.key_moment(0))
        for count in {1, min(2, settings.horizon), settings.horizon}:
            for lasts in (True, False):
                fix = Fix(
                    (), tuple(range(count)), lasts, certainty=0.5, is_for_a_time=settings.hands_back
                )
                yield teller.mistakes(fix)
                yield teller.counterfactual(OTHER, fix, dict.fromkeys(range(count), label))

    rehearse(task, Lettering(run.words, run.font), ["acter"], settings.horizon, samples)


@dataclass(frozen=True)
class _Teller:
    run: Run
    failure_noun: str
    taken: Sequence[str]
    """The name of each of the agent's actions."""
    about: TaskDescription

    def mistakes(self, fix: Fix) -> Replay:
        say, faults = self._say, fix.changed
        verdict = say("avoidable_several" if faults[1:] else "avoidable", **_numbers(faults))
        sentences = {step: say("mistake_card", number=step + 1) for step in faults}
        return Replay(
            self._with_luck(verdict, fix) if fix.lasts else say("only_delayable"),
            [self._panel(FACTUAL, faults, "mark_mistake")],
            {i: self._mistake(i, fix) for i in faults},
            Card(say("mistake_title"), say("mistake_waiting"), sentences),
        )

    def counterfactual(self, branch: str, fix: Fix, changes: Mapping[int, str]) -> Replay:
        """`changes` gives the name of each new action, by its step."""
        faults = list(changes)
        first, second = changes[faults[0]], changes[faults[-1]]
        name = {1: "fix", 2: "fix_two"}.get(len(faults), "fix_several")
        if name == "fix" and (self.about.changes_in_bursts or first == self.taken[faults[0]]):
            name = "fix_burst" if self.about.changes_in_bursts else "fix_held"
        verdict = self._say(name, action=first, first=first, second=second, **_numbers(faults))
        return Replay(
            self._with_luck(verdict, fix) if fix.lasts else self._say("only_delays"),
            [
                self._panel(FACTUAL, faults, "mark_mistake"),
                self._panel(branch, faults, "mark_changed"),
            ],
            {step: self._callout(step, new) for step, new in changes.items()},
        )

    def bad_luck(self, fix: Fix) -> dict[str, Replay]:
        """No decision is called a mistake."""
        changes = {step: self.run.action_name(fix.actions[step]) for step in fix.changed}
        panels = [Panel(), self._panel("counterfactual", fix.changed, "mark_changed")]
        callouts = {step: self._callout(step, new) for step, new in changes.items()}
        return {
            "non_actionable": Replay(self._say("bad_luck")),
            "counterfactual": Replay(self._say("bad_luck_fix"), panels, callouts),
        }

    def key_moment(self, step: int | None) -> Replay:
        """For a baseline that points at a decision but has no fix. It claims no more than that."""
        say = self._say
        if step is None:
            return Replay(say("key_none"), card=Card(say("key_title"), say("key_none_card"), {}))
        sentence = say("key_found", number=step + 1)
        return Replay(
            sentence,
            [self._panel(FACTUAL, [step], "mark_key")],
            {step: say("key_callout", number=step + 1, action=self.taken[step])},
            Card(say("key_title"), say("key_waiting"), {step: sentence}),
        )

    def _mistake(self, step: int, fix: Fix) -> str:
        """Where more of the same action was needed, that action is not the one to blame."""
        if fix.actions and self.run.action_name(fix.actions[step]) == self.taken[step]:
            return self._say("mistake_unnamed", number=step + 1)
        return self._say("mistake_callout", number=step + 1, action=self.taken[step])

    def _callout(self, step: int, new: str) -> str:
        if self.about.changes_in_bursts or new == self.taken[step]:
            name = "burst_callout" if self.about.changes_in_bursts else "hold_callout"
            return self._say(name, number=step + 1, action=new)
        return self._say("change_callout", number=step + 1, action=new, taken=self.taken[step])

    def _with_luck(self, verdict: str, fix: Fix) -> str:
        if fix.is_for_a_time:
            seconds, steps = self.about.safe_seconds, self.about.safe_steps
            name = "for_seconds" if seconds else "for_steps"
            verdict = self._say(name, sentence=verdict, count=f"{seconds or steps:.3g}")
        if fix.certainty == "deterministic" or fix.certainty >= LUCKY_BELOW:
            return verdict
        return self._say("lucky", sentence=verdict, percent=round(100 * fix.certainty))

    def _panel(self, branch: str, steps: Sequence[int], mark: str) -> Panel:
        drawn, spoken = self._say(mark), self.run.say(f"acter_text.{mark}")
        return Panel(branch, dict.fromkeys(steps, drawn), spoken_marks=dict.fromkeys(steps, spoken))

    def _say(self, name: str, /, **values: object) -> str:
        return self.run.say(f"acter.{name}", failure=failure_phrase(self.failure_noun), **values)


def _numbers(steps: Sequence[int]) -> dict[str, object]:
    *others, last = (step + 1 for step in steps)
    listed = [joined("general.comma", others)] if others else []
    return {"number": last, "numbers": joined("general.and", [*listed, last])}
