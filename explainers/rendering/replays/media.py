"""Render one failure in every role, after the task's own environment has confirmed it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from explainers.core.errors import ExplainerError
from explainers.core.files import replacing
from explainers.core.words import Words
from explainers.methods.acter.answer_keys import answer_key
from explainers.methods.acter.explanation import Explanation
from explainers.methods.acter.failures import edited
from explainers.methods.acter.pareto_plot import front_of
from explainers.methods.acter.selection import Candidate
from explainers.rendering.footage import Footage, film
from explainers.rendering.lettering import ENGLISH, Lettering
from explainers.rendering.replays import clip, stills, story
from explainers.rendering.replays.layout import MAX_DECISIONS
from explainers.rendering.replays.rehearsal import rehearse
from explainers.rendering.replays.story import Decision, Story, Take
from explainers.rendering.video import write_video
from explainers.tasks.actions import Actions
from explainers.tasks.futures import Branch, tree, without_effect
from explainers.tasks.protocol import Task


def check_can_render(task: Task, horizon: int, lettering: Lettering = ENGLISH) -> None:
    """Refuse before the search, not after it."""
    if horizon > MAX_DECISIONS:
        raise ExplainerError(
            f"A clip can show {MAX_DECISIONS} decisions legibly, not {horizon}. "
            "Shorten the horizon, or turn rendering off (--no-render)."
        )
    if not lettering.is_default:
        rehearse(task, horizon, lettering)
    elif task.camera == "frames":
        film(task, 0, (), [()])


def is_plain_to_see(task: Task, candidate: Candidate) -> bool:
    failure = candidate.failure
    [footage] = film(task, failure.episode_seed, failure.prefix, [failure.factual])
    return footage.is_plain_to_see(since=candidate.key.step)


def render_scenario(
    task: Task, explanation: Explanation, name: str, folder: Path, lettering: Lettering = ENGLISH
) -> dict[str, Any]:
    """Write the media under `folder`, and return the manifest's entry."""
    space, factual = task.actions, explanation.factual
    root = tree(task, explanation.as_failure().start(task))
    stories = tell(task, explanation, root, lettering)
    key = answer_key(root, factual, explanation.lookahead)
    shown = explanation.counterfactuals[0].actions
    if key and shown not in (edited(factual, key.step, action) for action in key.actions):
        key = None  # The one fix was locked or forbidden, and the clips tell of another.
    decisions = stories["plain"].takes[0].decisions
    listed = space.all or dict.fromkeys(factual)
    return {
        "id": name,
        "actions": [
            {"key": space.key(action), "label": lettering.words.action(space.label(action))}
            for action in listed
        ],
        "steps": [
            {"action": space.key(action), "note": decision.note}
            for action, decision in zip(factual, decisions, strict=True)
        ],
        "key": key and {"step": key.step + 1, "actions": [*map(space.key, key.actions)]},
        "media": {role: _write(told, folder, f"{name}/{role}") for role, told in stories.items()},
        "provenance": {
            **asdict(explanation.as_failure()),
            "counterfactual": asdict(explanation.counterfactuals[0]),
            "front": front_of(explanation),
        },
    }


def tell(
    task: Task, explanation: Explanation, root: Branch, lettering: Lettering = ENGLISH
) -> dict[str, Story]:
    """The story of each role. ACTER and each baseline show their first counterfactual."""
    found = {"counterfactual": explanation.counterfactuals}
    found |= {role: baseline.counterfactuals for role, baseline in explanation.baselines.items()}
    fixes = {role: options[0].actions for role, options in found.items() if options}
    factual = explanation.factual
    sequences = [*dict.fromkeys([factual, *fixes.values()])]
    filmed = film(task, explanation.episode_seed, explanation.prefix, sequences, lettering)
    takes = {}
    for actions, footage in zip(sequences, filmed, strict=True):
        _confirm(explanation, actions, footage)
        decisions = _decisions(task, root, actions, footage, lettering.words)
        takes[actions] = Take(footage, decisions, lettering)

    def faults(role: str) -> list[int]:
        return [step for step, action in enumerate(fixes[role]) if action != factual[step]]

    stories = {
        "plain": story.plain(takes[factual]),
        "non_actionable": story.non_actionable(takes[factual], faults("counterfactual")),
    }
    for role, actions in fixes.items():
        stories[role] = story.counterfactual(takes[factual], takes[actions], faults(role))
    for role, baseline in explanation.baselines.items():
        if role not in fixes:
            stories[role] = story.key_moment(takes[factual], baseline.step and baseline.step - 1)
    return stories


def _confirm(explanation: Explanation, actions: Actions, footage: Footage) -> None:
    if actions == explanation.factual:
        if footage.end.failed and footage.steps == len(actions):
            return
        problem = "the factual sequence does not fail on its last action"
    elif tree(footage.judge, footage.end).can_survive(explanation.lookahead, actions[-1]):
        return
    else:
        problem = "the counterfactual fails, or only postpones the failure"
    raise ExplainerError(
        f"Episode {explanation.episode_seed} does not replay in {explanation.env_id}: {problem}. "
        "No clip was made of it. Check that the installed versions are those of requirements.txt."
    )


def _decisions(
    task: Task, root: Branch, actions: Actions, footage: Footage, words: Words
) -> tuple[Decision, ...]:
    played = actions[: footage.steps]
    idle = [step for step, is_idle in enumerate(without_effect(root, played)) if is_idle]
    notes = dict.fromkeys(idle, words("acter.no_effect")) | footage.notes
    labels = (words.action(task.actions.label(action)) for action in played)
    made = (Decision(label, notes.get(step, "")) for step, label in enumerate(labels))
    return (*made, *[Decision(words("acter.not_needed"))] * (len(actions) - len(played)))


def _write(told: Story, folder: Path, stem: str) -> dict[str, Any]:
    plan = clip.cues(told)
    files = {
        "video": f"{stem}.mp4",
        "poster": f"{stem}-poster.png",
        "filmstrip": f"{stem}-filmstrip.png",
    }
    with replacing(folder / files["video"]) as partial:
        write_video(partial, clip.frames(told, plan), clip.FPS)
    poster, _ = next(clip.frames(told, plan))
    for kind, picture in (("poster", poster), ("filmstrip", stills.filmstrip(told))):
        with replacing(folder / files[kind]) as partial:
            picture.save(partial, compress_level=3)
    return {
        **files,
        "text": stills.narration(told),
        "duration_ms": len(plan) * 1000 // clip.FPS,
        "marks_ms": clip.marks_ms(plan),
    }
