"""Measure the cells of SAFE-RL's Tables I and II. Each is saved when done, and never done twice.

Several runs can share a folder, as long as they ask for different methods or agents.
"""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from filelock import FileLock

from explainers.agents.convolutional import PixelAgent
from explainers.agents.evaluation import TEST_FIRST_SEED
from explainers.agents.pairing import prepare_pixels
from explainers.agents.pixel_evaluation import score_agent
from explainers.agents.pixel_storage import save_pixel_agent
from explainers.agents.storage import DESCRIPTION
from explainers.agents.training.pixel_recipes import EPISODES, GAME_EPISODES, PixelTrainingSettings
from explainers.agents.training.pixels import train_pixel_agent
from explainers.benchmark.safe_rl_grid import ALGORITHMS, CELLS, CONTROLS, Pair, repeated
from explainers.core.errors import ExplainerError
from explainers.core.files import replacing, write_json
from explainers.core.provenance import claim_folder, release_folder
from explainers.core.settings import checked
from explainers.core.units import Progress, unsaved
from explainers.methods.safe_rl.contact_sheet import contact_sheet
from explainers.methods.safe_rl.controls import control
from explainers.methods.safe_rl.counterfactuals import Explainer, by_scene_edits, by_stored
from explainers.methods.safe_rl.dataset import collect
from explainers.methods.safe_rl.generators import load_generator, trained_for
from explainers.methods.safe_rl.metrics import Ruler
from explainers.methods.safe_rl.objects.reaction import IgnoresItsPicture
from explainers.methods.safe_rl.perceptual import Backbone
from explainers.methods.safe_rl.realism import MIN_REAL_STATES, Realism
from explainers.methods.safe_rl.settings import GeneratorSettings, SceneSettings
from explainers.methods.safe_rl.training import train_generator
from explainers.methods.safe_rl.wanted import NoOtherAction, usual_actions, wanted_for
from explainers.tasks.pixels import make_pixel_task
from explainers.tasks.pixels.task import PixelTask

NEAREST_AMONG = 5_000


@dataclass(frozen=True)
class Conditions:
    """What all cells of an agent must share to be compared."""

    minutes: float | None
    steps: int | None
    states: int
    test_states: int
    seed: int
    full_size: bool
    backbone: str | None
    env_config: dict[str, Any]


@dataclass(frozen=True)
class Bench:
    pair: Pair
    conditions: Conditions
    device: str
    progress: Progress
    bar: Callable[[str], AbstractContextManager[Callable[..., None]]]
    imitates: bool = False
    """Whether an agent that has to be trained first imitates its task's teacher."""

    def measure(self, cells: list[str], seeds: int = 1) -> None:
        folder = self.pair.folder
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if not any((folder / name).exists() for name in ("agent", "states")):
                release_folder(folder)
            claim_folder(folder, vars(self.conditions), [])
            task, agent = self._agent()
            claim_folder(folder / "results", trained_for(task, agent), [])
            if not (folder / "score.json").exists():
                write_json(folder / "score.json", _score(task, agent))
        measurer = _Measurer(self, task, agent)
        for cell in cells:
            for repeat in range(1 if CELLS.get(cell) is None else seeds):
                if not (path := self.pair.result(repeated(cell, repeat))).exists():
                    write_json(path, measurer.measure(cell, repeat))

    def _agent(self) -> tuple[PixelTask, PixelAgent]:
        pair, own, source = self.pair, self.conditions, self.pair.folder / "agent"
        if pair.agent in ALGORITHMS and not (source / DESCRIPTION).exists():
            given = {"algorithm": pair.agent, "minutes": own.minutes, "steps": own.steps}
            given |= {"seed": own.seed, "network": "nature" if own.full_size else "small"}
            settings = checked(
                PixelTrainingSettings, given | {"imitate": self.imitates, "device": self.device}
            )
            task = make_pixel_task(pair.task, own.env_config)
            with self.bar(f"{pair.task}, {pair.agent}") as on_step:
                title, unfinished = f"{pair.task}-{pair.agent}", source / "unfinished"
                agent = train_pixel_agent(task, settings, title, on_step, checkpoints=unfinished)
            save_pixel_agent(agent, source)
            shutil.rmtree(unfinished)
        name = source if pair.agent in ALGORITHMS else pair.agent
        return prepare_pixels(pair.task, name, own.env_config, self.device)


@dataclass(frozen=True)
class _Measurer:
    bench: Bench
    task: PixelTask
    agent: PixelAgent

    def measure(self, cell: str, repeat: int) -> dict[str, Any]:
        if cell == "scene" and not self.task.road:
            return {"reason": "a game has no scene to edit"}
        try:
            usual = usual_actions(self.task, self.agent)
            explainer = self._explainer(cell, repeat)
        except NoOtherAction:
            return {"reason": "the agent takes one action only"}
        except IgnoresItsPicture:
            return {"reason": "the agent hardly reacts to what it sees"}
        states = self._dataset.sample("test", self.bench.conditions.test_states)
        mapper, ruler = unsaved(self.bench.progress), self._ruler
        tried = explainer.attempt(states, wanted_for(usual, states), mapper)
        sheet = self.bench.pair.result(repeated(cell, repeat)).with_suffix(".png")
        with replacing(sheet) as partial:
            contact_sheet(self.task, tried).save(partial)
        result = {"states": len(states), "training": explainer.about.get("training")}
        return result | ruler.means(tried) | explainer.one_pass_figures(tried, mapper)

    def _explainer(self, cell: str, repeat: int) -> Explainer:
        bench, own, dataset = self.bench, self.bench.conditions, self._dataset
        if cell in CONTROLS:
            rows = np.random.default_rng(0).permutation(dataset.rows("training"))[:NEAREST_AMONG]
            batches = np.array_split(np.sort(rows), len(rows) // 256 + 1)
            return Explainer(control(cell, self.agent, lambda: (dataset[b] for b in batches)), {})
        if (given := CELLS[cell]) is None:
            return by_scene_edits(SceneSettings(), self.task, self.agent)
        if own.full_size and given.keys() & {"method", "preset"}:
            given = given | {"preset": "paper"}
        shared = {name: getattr(own, name) for name in ("minutes", "steps", "states")}
        settings = checked(GeneratorSettings, given | shared | {"seed": own.seed + repeat})
        folder = bench.pair.folder / repeated(cell, repeat)
        with bench.bar(f"{bench.pair.task}, {bench.pair.agent_name}, {folder.name}") as on_step:
            states = bench.pair.folder / "states"
            train_generator(self.task, self.agent, settings, folder, states, on_step)
        stored = load_generator(folder, settings.method, self.task, self.agent)
        return by_stored(stored, self.agent)

    @cached_property
    def _dataset(self) -> Any:
        folder, states = self.bench.pair.folder, self.bench.conditions.states
        with FileLock(folder / ".lock"):
            return collect(self.task, self.agent, states, folder / "states", self.bench.progress)

    @cached_property
    def _ruler(self) -> Ruler:
        own = self.bench.conditions
        backbone = Backbone(own.backbone, self.agent.device) if own.backbone else None
        real = self._dataset.sample("test", max(own.test_states, MIN_REAL_STATES)).frames
        if not len(real):
            raise ExplainerError("The dataset has no test states. Ask for more --states.")
        return Ruler(self.task, self.agent, Realism(real), backbone)


def _score(task: PixelTask, agent: PixelAgent) -> dict[str, Any]:
    episodes = EPISODES.get(task.name, GAME_EPISODES)[1]
    seeds = range(TEST_FIRST_SEED, TEST_FIRST_SEED + episodes)
    test = agent.about.get("test") or score_agent(task, agent, seeds)
    return {"training": agent.about.get("training"), "test": test}
