"""Draw every word of a task's clips once, so that one that cannot be shown is refused early."""

from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from explainers.core.words import failure_phrase
from explainers.rendering import check_words
from explainers.rendering.footage import Footage, film
from explainers.rendering.lettering import Lettering
from explainers.rendering.replays import clip, stills, story
from explainers.rendering.replays.story import Decision, Story, Take
from explainers.tasks.protocol import Task


def rehearse(task: Task, horizon: int, lettering: Lettering) -> None:
    space, words = task.actions, lettering.words
    some = space.all or space.around(space.coerce(_any_action(task)))
    labels = [*dict.fromkeys(map(space.label, some))]
    keys = check_words.keys_in_use(["acter", task.camera], labels, failure_phrase(task.rule.noun))
    check_words.check_against_task(lettering, keys, labels)
    [footage] = film(task, 0, (), [()], lettering)
    notes = [words("acter.no_effect"), *footage.rehearse()]

    def width(text: str) -> float:
        return lettering.line(text, 10**6, 26).size[0]

    # A label wraps at its spaces, so the longest label and the longest word are both the worst.
    said = [*map(words.action, labels)]
    worst = {max(said, key=width), max(said, key=lambda label: max(map(width, label.split())))}
    for label in sorted(worst):
        decisions = (Decision(label, max(notes, key=width)),) * horizon
        for told in _stories(footage, decisions, lettering):
            plan = {(cue.caption, cue.is_callout): cue for cue in clip.cues(told)}
            for _ in clip.frames(told, [*plan.values()]):
                pass
            stills.filmstrip(told)
    check_words.warn_of_english(words, keys, labels)


def _any_action(task: Task) -> Any:
    actions = task.make_env().action_space
    actions.seed(0)
    return actions.sample()


def _stories(
    footage: Footage, decisions: tuple[Decision, ...], lettering: Lettering
) -> Iterator[Story]:
    count = len(decisions)
    factual = Take(_standing(footage, count, is_lost=True), decisions, lettering)
    unneeded = (*decisions[:-1], Decision(factual.say("not_needed")))
    alternative = Take(_standing(footage, count, is_lost=False), decisions, lettering)
    yield from (story.plain(factual), story.key_moment(factual, None), story.key_moment(factual, 0))
    yield story.plain(replace(alternative, decisions=unneeded))
    for changes in {1, min(2, count), count}:
        yield story.non_actionable(factual, range(changes))
        yield story.counterfactual(factual, alternative, range(changes))


def _standing(footage: Footage, steps: int, is_lost: bool) -> Any:
    """The opening scene, as if it lasted so many decisions and ended so."""
    scene, gauge = footage.scene(0), footage.gauge(0)
    return SimpleNamespace(
        scene_size=footage.scene_size,
        judge=footage.judge,
        end=replace(footage.end, is_lost=is_lost),
        steps=steps,
        length=steps,
        scene=lambda time: scene,
        gauge=lambda time: gauge,
    )
