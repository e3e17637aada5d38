"""Train a generator, with checkpoints from which an interrupted run carries on."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from explainers.agents.convolutional import PixelAgent
from explainers.core.budget import Budget
from explainers.core.errors import ExplainerError
from explainers.core.files import read_config, replacing
from explainers.core.provenance import claim_folder
from explainers.core.units import Progress, silent
from explainers.methods.safe_rl.attempts import Attempts, attempt
from explainers.methods.safe_rl.contact_sheet import contact_sheet
from explainers.methods.safe_rl.dataset import Dataset, collect
from explainers.methods.safe_rl.generators import (
    DESCRIPTION,
    WEIGHTS,
    class_for,
    read_description,
    save_generator,
    trained_for,
)
from explainers.methods.safe_rl.learning import Learner
from explainers.methods.safe_rl.loss_log import LossLog
from explainers.methods.safe_rl.objects.reaction import refuse_if_unmoved
from explainers.methods.safe_rl.settings import GeneratorSettings
from explainers.methods.safe_rl.wanted import usual_actions, wanted_for
from explainers.tasks.pixels.gray_levels import changes
from explainers.tasks.pixels.task import PixelTask

CHECKPOINT, SHEETS, STATES = "checkpoint.pt", "sheets", "states"
CHECKPOINT_MINUTES = 2.0
LOG_STEPS = 25
VALIDATION_STATES = 96
LIBRARIES = ("xrl-study-platform", "torch")

History = list[dict[str, float]]
"""The step and the validation figures of each checkpoint."""

OnStep = Callable[[Budget, dict[str, float]], None]
"""Gets the losses' means over the last `LOG_STEPS`, and the last checkpoint's `validity`."""


def train_generator(
    task: PixelTask,
    agent: PixelAgent,
    settings: GeneratorSettings,
    out: Path,
    dataset_folder: Path | None = None,
    on_step: OnStep = lambda budget, figures: None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Returns the content of `generator.json`. The agent's device is the one that is used."""
    usual = usual_actions(task, agent)
    about = trained_for(task, agent) | {"settings": settings.model_dump(exclude={"device"})}
    claim_folder(out, about, [DESCRIPTION, CHECKPOINT, WEIGHTS])
    if (out / DESCRIPTION).exists() and read_description(out)["training"].get("finished"):
        return read_config(out / DESCRIPTION)
    dataset = collect(task, agent, settings.states, dataset_folder or out / STATES, progress)
    if not (out / CHECKPOINT).exists():
        refuse_if_unmoved(task, agent, dataset, usual, settings.min_reaction)
    learner = class_for(settings, learner=True)(task, agent, dataset, usual, settings)
    budget, validation = Budget(settings.max_steps, settings.minutes), dict[str, float]()
    history = _resume(learner, budget, out / CHECKPOINT) if (out / CHECKPOINT).exists() else []
    due, log, losses = budget.minutes + CHECKPOINT_MINUTES, LossLog(), dict[str, float]()
    budget.start()
    while True:
        if budget.share < 1:
            log.add(_step(learner, budget))
        is_saved = budget.minutes >= due or budget.share >= 1
        if is_saved or budget.steps % LOG_STEPS == 0:
            losses = log.read(budget.steps)
        if is_saved:
            validation = _validate(learner, out / SHEETS / f"step-{budget.steps:06}.png")
            history.append({"step": budget.steps, **validation})
            _checkpoint(learner, budget, history, out / CHECKPOINT)
            record = _record(learner, budget, dataset, validation)
            save_generator(learner.generator, out, about | record | {"history": history})
            due = budget.minutes + CHECKPOINT_MINUTES
        on_step(budget, losses | validation)
        if budget.share >= 1:
            (out / CHECKPOINT).unlink()
            return read_config(out / DESCRIPTION)


def _step(learner: Learner, budget: Budget) -> Mapping[str, torch.Tensor | float]:
    """Seeded by its number, so that a resumed run is the same as an unbroken one."""
    rng = np.random.default_rng([learner.settings.seed, budget.steps])
    torch.manual_seed(int(rng.integers(2**32)))
    losses = learner.step(rng, budget.share)
    budget.spend(1)
    return losses


def _validate(learner: Learner, sheet: Path) -> dict[str, float]:
    states = learner.dataset.sample("validation", VALIDATION_STATES)
    wanted, agent = wanted_for(learner.usual, states), learner.agent
    tried: Attempts = attempt(
        agent, states, wanted, learner.generator.generate(agent, states, wanted)
    )
    with replacing(sheet) as partial:
        contact_sheet(learner.task, tried).save(partial)
    return {
        "validity": float((tried.reached == wanted).mean()),
        "proximity": float(changes(states.frames, tried.frames).mean()),
    }


def _record(
    learner: Learner, budget: Budget, dataset: Dataset, validation: dict[str, float]
) -> dict[str, Any]:
    data = {name: dataset.about[name] for name in ("states", "episode_seeds")}
    used = {**budget.used(), "finished": budget.share >= 1, "device": learner.agent.device.type}
    return {
        "training": used | data,
        "validation": validation,
        "versions": {name: version(name) for name in LIBRARIES},
    }


def _checkpoint(learner: Learner, budget: Budget, history: History, path: Path) -> None:
    state = {
        "networks": learner.state_dict(),
        "optimisers": [optimiser.state_dict() for optimiser in learner.optimisers],
        "used": [budget.steps, budget.minutes, budget.processor_minutes],
        "history": history,
    }
    with replacing(path) as partial:
        torch.save(state, partial)


def _resume(learner: Learner, budget: Budget, path: Path) -> History:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        learner.load_state_dict(state["networks"])
        for optimiser, own in zip(learner.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(own)
        budget.steps, budget.minutes, budget.processor_minutes = state["used"]
        return state.get("history", [])
    except Exception as error:  # torch and zipfile each fail in their own ways.
        raise ExplainerError(
            f"{path} is damaged, or holds an earlier release's networks. Delete it to train from "
            "the start."
        ) from error
