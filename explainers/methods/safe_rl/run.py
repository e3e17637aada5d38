"""One run of `explain safe-rl` or `explain scene`: from episodes to metrics and a stimulus set."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from explainers.agents.convolutional import PixelAgent
from explainers.core.errors import ExplainerError
from explainers.core.files import as_json, replacing, write_json
from explainers.core.provenance import claim_folder, release_folder
from explainers.core.stimulus_set import write_manifest
from explainers.core.units import Progress, silent
from explainers.methods.safe_rl.attempts import Attempts
from explainers.methods.safe_rl.contact_sheet import contact_sheet
from explainers.methods.safe_rl.controls import controls
from explainers.methods.safe_rl.counterfactuals import Explainer
from explainers.methods.safe_rl.generators import trained_for
from explainers.methods.safe_rl.metrics import Ruler
from explainers.methods.safe_rl.perceptual import Backbone
from explainers.methods.safe_rl.realism import Realism
from explainers.methods.safe_rl.sampling import sample_states
from explainers.methods.safe_rl.selection import Selector
from explainers.methods.safe_rl.wanted import usual_actions, wanted_for
from explainers.rendering.lettering import ENGLISH, Lettering
from explainers.rendering.observations.media import Renderer, Scenario
from explainers.rendering.observations.rehearsal import rehearse
from explainers.tasks.pixels.task import PixelTask

FORMAT_VERSION = 1
SUMMARY, ARRAYS, SHEET, STIMULI = "summary.json", "counterfactuals.npz", "sheet.png", "stimuli"
MAX_PIXELS = 2**30
LIBRARIES = ("xrl-study-platform", "highway-env", "torch", "numpy")


@dataclass(frozen=True)
class StatesRun:
    task: PixelTask
    agent: PixelAgent
    explainers: Mapping[str, Explainer]
    """By name. The first is measured. The others only add roles to its scenarios."""
    states: int
    seed: int
    scenarios: int = 0
    """The most that are rendered, unless `select` asks for `training` and `testing` ones."""
    select: Mapping[str, int] = field(default_factory=dict)
    backbone: Backbone | None = None
    lettering: Lettering = ENGLISH

    def write(self, out: Path, progress: Progress = silent) -> dict[str, Any]:
        """Returns the content of `summary.json`."""
        usual, record = usual_actions(self.task, self.agent), self._record()
        if self.states > (most := MAX_PIXELS // (4 * self.task.size[0] * self.task.size[1])):
            raise ExplainerError(
                f"A run holds {most:,} states of this size. Make several, by --seed."
            )
        if (self.scenarios or self.select) and not self.lettering.is_default:
            rehearse(self.task, self.lettering, has_edits="scene" in self.explainers)
        claim_folder(out, record, [SUMMARY, ARRAYS, SHEET, STIMULI])
        try:
            return self._write(out, usual, record, progress)
        except ExplainerError:
            if not any((out / name).exists() for name in (SUMMARY, ARRAYS, STIMULI)):
                release_folder(out)
            raise

    def _write(
        self, out: Path, usual: list[int], record: dict[str, Any], progress: Progress
    ) -> dict[str, Any]:
        sample = sample_states(self.task, self.agent, self.states, self.seed, progress)
        for explainer in self.explainers.values():
            explainer.refuse_if_trained_on(sample.states)
        ruler = Ruler(self.task, self.agent, Realism(sample.real_frames()), self.backbone)
        wanted = wanted_for(usual, sample.states)
        tried = next(iter(self.explainers.values())).method(sample.states, wanted, progress)
        each = ruler.each(tried)
        scenarios = self._scenarios(tried, each["kept"], ruler)
        others = controls(self.agent, lambda: [sample.states, *sample.others])
        summary = {
            "format_version": FORMAT_VERSION,
            **record,
            "actions": [action.key for action in self.task.actions],
            "usual_actions": usual,
            "real_states": ruler.realism.real_states,
            **ruler.means(tried, each),
            "controls": {
                name: ruler.means(control(sample.states, wanted, silent))
                for name, control in progress(others.items(), "Controls", len(others))
            },
            "scenarios": len(scenarios),
        }
        _save_attempts(self.task, tried, each, out)
        if scenarios:
            self._render(
                scenarios, record | {"share_kept": summary["kept"]}, out / STIMULI, progress
            )
        write_json(out / SUMMARY, summary)
        return summary

    def _scenarios(self, tried: Attempts, kept: Any, ruler: Ruler) -> dict[str, Scenario]:
        """By name. Only valid, realistic counterfactuals get in."""
        roles = [name.replace("-", "_") for name in self.explainers]
        selector = Selector(self.task, self.agent, tried)

        @cache
        def explanations(row: int) -> dict[str, Attempts]:
            if not (kept[row] and selector.is_a_change(row)):
                return {}
            found = [tried[[row]]]
            for explainer in [*self.explainers.values()][1:]:
                found.append(explainer.method(tried.states[[row]], tried.wanted[[row]], silent))
                if not ruler.each(found[-1])["kept"][0]:
                    return {}
            return dict(zip(roles, found, strict=True))

        if self.select:
            counts = self.select.get("training", 0), self.select.get("testing", 0)
            rows = selector.for_study(lambda row: bool(explanations(row)), *counts)
        else:
            fit = islice(filter(explanations, range(len(tried))), self.scenarios)
            rows = {f"state-{row}": row for row in fit}
        return {
            name: Scenario(
                tried.states[[row]],
                selector.right_answers(row),
                {} if name.startswith("testing") else explanations(row),
            )
            for name, row in rows.items()
        }

    def _render(
        self,
        scenarios: dict[str, Scenario],
        record: dict[str, Any],
        folder: Path,
        progress: Progress,
    ) -> None:
        render = Renderer(self.task, self.agent, folder, self.lettering)
        entries = [
            render(name, scenario)
            for name, scenario in progress(scenarios.items(), "Rendering", len(scenarios))
        ]
        write_manifest(folder, f"Counterfactual states of {self.agent.name}", record, entries)

    def _record(self) -> dict[str, Any]:
        return as_json(
            {
                "method": next(iter(self.explainers)),
                **trained_for(self.task, self.agent),
                "explainers": {name: own.about for name, own in self.explainers.items()},
                "states": self.states,
                "seed": self.seed,
                "select": dict(self.select) or {"at_most": self.scenarios},
                **self.lettering.record(),
                "versions": {name: version(name) for name in LIBRARIES},
            }
        )


def _save_attempts(task: PixelTask, tried: Attempts, each: dict[str, Any], out: Path) -> None:
    with replacing(out / ARRAYS) as partial:
        np.savez_compressed(
            partial,
            original=tried.states.frames,
            counterfactual=tried.frames,
            action=tried.states.actions,
            target=tried.wanted,
            reached=tried.reached,
            reached_visible=tried.reached_visible,
            episode_seed=tried.states.episode_seeds,
            step=tried.states.steps,
            realism=each["realism"],
            kept=each["kept"],
            sentence=np.array(tried.sentences, dtype=np.str_),
        )
    with replacing(out / SHEET) as partial:
        contact_sheet(task, tried).save(partial)
