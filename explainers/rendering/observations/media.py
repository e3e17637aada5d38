"""Render one state in every role, from frames on which the agent has been asked once more."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from explainers.agents.convolutional import PixelAgent
from explainers.core.errors import ExplainerError
from explainers.core.files import replacing
from explainers.core.words import Phrase, action_phrase, phrase
from explainers.methods.safe_rl.attempts import Attempts
from explainers.methods.safe_rl.dataset import States
from explainers.methods.safe_rl.saliency import at_size
from explainers.rendering.lettering import Lettering
from explainers.rendering.observations import clip
from explainers.rendering.observations.clip import Painter, Panel
from explainers.rendering.observations.narration import Narrator
from explainers.rendering.observations.pictures import (
    changed_boxes,
    coloured,
    window,
    with_saliency,
)
from explainers.rendering.video import write_video
from explainers.tasks.pixels.task import STACK, Frames, PixelTask


@dataclass(frozen=True)
class Scenario:
    state: States
    right_answers: list[int]
    explanations: Mapping[str, Attempts]
    """By role, all for one wanted action. A test has none, and so no role that gives it away."""


class Renderer:
    def __init__(
        self, task: PixelTask, agent: PixelAgent, folder: Path, lettering: Lettering
    ) -> None:
        self._painter, self._words = Painter(task, lettering), lettering.words
        self._task, self._agent, self._folder, self._narrator = task, agent, folder, Narrator(task)

    def __call__(self, name: str, scenario: Scenario) -> dict[str, Any]:
        """Returns the manifest's entry."""
        task, state = self._task, scenario.state
        self._confirm(state.frames, state.actions[0])
        poses = None if state.poses is None else state.poses[0]
        seen, scene = self._panel("states.saw", state.frames[0], poses), self._narrator.scene(poses)
        question = replace(seen, decision=self._words("states.question"))
        media = {"plain": self._write(f"{name}/plain", [question], scene)}
        origin: dict[str, Any] = {
            "episode_seed": int(state.episode_seeds[0]),
            "step": int(state.steps[0]),
        }
        action = action_phrase(task.actions[state.actions[0]].label)
        seen = replace(seen, decision=self._words("states.chose", action=action))
        scene = [*scene, phrase("states_text.chose", action=action)]
        if scenario.explanations:
            media["action"] = self._write(f"{name}/action", [seen], scene)
            media["saliency"] = self._saliency(f"{name}/saliency", seen, scene, state, poses)
        for role, tried in scenario.explanations.items():
            media[role] = self._counterfactual(f"{name}/{role}", seen, scene, tried, poses)
            origin["wanted"] = task.actions[tried.wanted[0]].key
        return {
            "id": name,
            "actions": [{"key": a.key, "label": self._words.action(a.label)} for a in task.actions],
            "key": {"actions": [task.actions[action].key for action in scenario.right_answers]},
            "media": media,
            "provenance": origin | {"action": task.actions[state.actions[0]].key},
        }

    def _saliency(
        self, stem: str, seen: Panel, scene: list[Phrase], state: States, poses: Any
    ) -> Any:
        saliency = at_size(torch.from_numpy(state.saliency), self._task.size)[0, 0].numpy()
        lit = [with_saliency(colours, saliency) for colours in seen.frames]
        title, legend = self._words("states.looked"), self._words("states.brighter")
        looked = replace(seen, title=title, frames=lit, decision=legend)
        return self._write(stem, [seen, looked], [*scene, self._narrator.salient(saliency, poses)])

    def _counterfactual(
        self, stem: str, seen: Panel, scene: list[Phrase], tried: Attempts, poses: Any
    ) -> Any:
        self._confirm(tried.frames, tried.wanted[0])
        original, frames = tried.states.frames[0], tried.frames[0]
        action = action_phrase(self._task.actions[tried.wanted[0]].label)
        decision = self._words("states.would_choose", action=action)
        instead = replace(self._panel("states.instead", frames, poses), decision=decision)
        boxes = [changed_boxes(*pair) for pair in zip(original, frames, strict=True)]
        edits = tried.edits[0]
        note = self._words("states.difference", change=edits) if edits else ""
        difference = note or self._narrator.change(original, frames, poses)
        text = [*scene, phrase("states_text.would_choose", action=action, difference=difference)]
        panels = [replace(panel, boxes=boxes) for panel in (seen, instead)]
        stills = {
            kind: self._save(self._painter.still(panel, STACK - 1), f"{stem}-{kind}.png")
            for kind, panel in (("before", seen), ("after", instead))
        }
        return self._write(stem, panels, text, note) | stills

    def _confirm(self, frames: Frames, action: int) -> None:
        if self._agent.actions(frames)[0] != action:
            raise ExplainerError("The agent does not take the action that a clip was to name.")

    def _panel(self, title_key: str, frames: Frames, poses: Any) -> Panel:
        each = [None] * STACK if poses is None else poses
        colours = [
            coloured(self._task, frame, own) for frame, own in zip(frames, each, strict=True)
        ]
        return Panel(self._words(title_key), colours, [window(self._task, own) for own in each], "")

    def _write(
        self, stem: str, panels: list[Panel], text: list[Phrase], note: str = ""
    ) -> dict[str, Any]:
        pictures = self._painter.pictures(panels, note)
        with replacing(self._folder / f"{stem}.mp4") as partial:
            write_video(partial, pictures, clip.FPS)
        return {
            "video": f"{stem}.mp4",
            "poster": self._save(pictures[0][0], f"{stem}-poster.png"),
            "filmstrip": self._save(self._painter.filmstrip(panels, note), f"{stem}-filmstrip.png"),
            "text": "\n\n".join(map(self._words.say, text)),
            "marks_ms": clip.marks_ms(),
        }

    def _save(self, picture: Any, name: str) -> str:
        with replacing(self._folder / name) as partial:
            picture.save(partial, compress_level=3)
        return name
