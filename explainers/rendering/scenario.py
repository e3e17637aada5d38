"""Render one failure in all three roles, after the task's own environment has confirmed it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from explainers.errors import ExplainerError
from explainers.files import replacing
from explainers.rendering import clip, stills
from explainers.rendering.footage import Footage, film
from explainers.rendering.story import NO_EFFECT, Decision, Story, tell
from explainers.rendering.video import write_video
from explainers.sequences.acter import Explanation
from explainers.sequences.answer_keys import answer_key
from explainers.sequences.branches import Branch, without_effect
from explainers.sequences.failures import Actions, Failure
from explainers.tasks.protocol import Task


def render_scenario(
    task: Task, explanation: Explanation, name: str, folder: Path
) -> dict[str, Any]:
    """Show the first counterfactual. Write media under `folder`; return the manifest's entry."""
    failure, fix = explanation.failure(task), explanation.counterfactuals[0]
    factual, alternative = film(
        task, failure.episode_seed, failure.prefix, [failure.factual, fix.actions]
    )
    _confirm(task, explanation, factual, alternative)
    taken = _decisions(task, failure, failure.factual)
    stories = tell(factual, taken, alternative, _decisions(task, failure, fix.actions))
    key = answer_key(task, failure, explanation.lookahead)
    return {
        "id": name,
        "actions": [asdict(action) for action in task.actions],
        "steps": [
            {"action": task.actions[action].key, "note": decision.note}
            for action, decision in zip(failure.factual, taken, strict=True)
        ],
        "key": key
        and {"step": key.step + 1, "actions": [task.actions[a].key for a in key.actions]},
        "media": {role: _write(story, folder, f"{name}/{role}") for role, story in stories.items()},
        "provenance": {
            "episode_seed": failure.episode_seed,
            "prefix": failure.prefix,
            "factual": failure.factual,
            "counterfactual": asdict(fix),
        },
    }


def _confirm(task: Task, explanation: Explanation, factual: Footage, alternative: Footage) -> None:
    if factual.failed_at != len(explanation.factual) - 1:
        problem = "the factual sequence does not fail on its last action"
    elif not Branch(alternative.end).can_survive(explanation.lookahead, len(task.actions)):
        problem = "the counterfactual fails, or only postpones the failure"
    else:
        return
    raise ExplainerError(
        f"Episode {explanation.episode_seed} does not replay in {task.env_id}: {problem}. "
        "No clip was made of it. Check that the installed versions are those of requirements.txt."
    )


def _decisions(task: Task, failure: Failure, actions: Actions) -> tuple[Decision, ...]:
    idle = without_effect(task, Branch(failure.start), actions)
    return tuple(
        Decision(task.actions[action].label, NO_EFFECT if is_idle else "")
        for action, is_idle in zip(actions, idle, strict=True)
    )


def _write(story: Story, folder: Path, stem: str) -> dict[str, Any]:
    plan = clip.cues(story)
    files = {
        "video": f"{stem}.mp4",
        "poster": f"{stem}-poster.png",
        "filmstrip": f"{stem}-filmstrip.png",
    }
    with replacing(folder / files["video"]) as partial:
        write_video(partial, clip.frames(story, plan), clip.FPS)
    poster, _ = next(clip.frames(story, plan))
    for kind, picture in (("poster", poster), ("filmstrip", stills.filmstrip(story))):
        with replacing(folder / files[kind]) as partial:
            picture.save(partial, compress_level=3)
    return {
        **files,
        "text": stills.narration(story),
        "width": clip.SIZE,
        "height": clip.SIZE,
        "duration_ms": len(plan) * 1000 // clip.FPS,
        "marks_ms": clip.marks_ms(plan),
    }
