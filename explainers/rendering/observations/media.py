"""Render a scenario of frame stacks in every role."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from explainers.core.scenario import FrameStack, Scenario
from explainers.core.words import Phrase, action_phrase, phrase
from explainers.rendering.lettering import Lettering
from explainers.rendering.observations import clip
from explainers.rendering.observations.clip import Painter, Pane
from explainers.rendering.observations.narration import Narrator
from explainers.rendering.observations.pictures import (
    changed_boxes,
    coloured,
    window,
    with_saliency,
)
from explainers.rendering.role_files import write_role
from explainers.tasks.pixels.task import STACK, Frames, PixelTask


def render_stacks(
    task: PixelTask, lettering: Lettering, folder: Path, scenario: Scenario
) -> dict[str, Any]:
    """Write the media under `folder`, and return most of the manifest's entry.

    Buttons that do the same are one answer.
    """
    writer, key = _RoleWriter(task, lettering, folder), scenario.key
    views: Any = scenario.views
    return {
        "actions": [{"key": a.key, "label": lettering.words.action(a.label)} for a in task.actions],
        "key": key and {"actions": [task.actions[task.action_of[a]].key for a in key.actions]},
        "media": {role: writer(f"{scenario.id}/{role}", view) for role, view in views.items()},
    }


class _RoleWriter:
    def __init__(self, task: PixelTask, lettering: Lettering, folder: Path) -> None:
        self._painter, self._words = Painter(task, lettering), lettering.words
        self._task, self._folder, self._narrator = task, folder, Narrator(task)

    def __call__(self, stem: str, view: FrameStack) -> dict[str, Any]:
        words, text = self._words, self._narrator.scene(view.poses)
        if view.action is None:
            asking = self._pane("states.saw", view.frames, view.poses, words("states.question"))
            return self._write(stem, [asking], text)
        action = self._action(view.action)
        seen = self._pane(
            "states.saw", view.frames, view.poses, words("states.chose", action=action)
        )
        text.append(phrase("states_text.chose", action=action))
        if view.instead is not None:
            return self._counterfactual(stem, seen, text, view)
        if view.saliency is None:
            return self._write(stem, [seen], text)
        lit = [with_saliency(colours, view.saliency) for colours in seen.frames]
        title, legend = words("states.looked"), words("states.brighter")
        looked = replace(seen, title=title, frames=lit, decision=legend)
        text.append(self._narrator.salient(view.saliency, view.poses))
        return self._write(stem, [seen, looked], text)

    def _counterfactual(self, stem: str, seen: Pane, text: list[Phrase], view: FrameStack) -> Any:
        action = self._action(view.wanted)
        decision = self._words("states.would_choose", action=action)
        instead = self._pane("states.instead", view.instead, view.poses, decision)
        boxes = [changed_boxes(*pair) for pair in zip(view.frames, view.instead, strict=True)]
        note = view.difference and self._words("states.difference", change=view.difference)
        difference = note or self._narrator.change(view.frames, view.instead, view.poses)
        text.append(phrase("states_text.would_choose", action=action, difference=difference))
        before, after = (self._painter.still(pane, STACK - 1) for pane in (seen, instead))
        panes = [replace(pane, boxes=boxes) for pane in (seen, instead)]
        return self._write(stem, panes, text, note, before=before, after=after)

    def _action(self, button: Any) -> object:
        return action_phrase(self._task.actions[self._task.action_of[button]].label)

    def _pane(self, title_key: str, frames: Frames, poses: Any, decision: str) -> Pane:
        each = [None] * STACK if poses is None else poses
        colours = [
            coloured(self._task, frame, own) for frame, own in zip(frames, each, strict=True)
        ]
        windows = [window(self._task, own) for own in each]
        return Pane(self._words(title_key), colours, windows, decision)

    def _write(
        self, stem: str, panes: list[Pane], text: list[Phrase], note: str = "", **stills: Any
    ) -> dict[str, Any]:
        pictures = self._painter.pictures(panes, note)
        stills |= {"poster": pictures[0][0], "filmstrip": self._painter.filmstrip(panes, note)}
        return {
            **write_role(self._folder, stem, pictures, clip.FPS, **stills),
            "text": "\n\n".join(map(self._words.say, text)),
            "marks_ms": clip.marks_ms(),
        }
