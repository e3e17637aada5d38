"""Train a pixel agent: by imitating a teacher if asked, and then by reinforcement learning."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from explainers.agents.convolutional import Architecture, PixelAgent
from explainers.agents.devices import choose_device
from explainers.agents.evaluation import TEST_FIRST_SEED, VALIDATION_FIRST_SEED
from explainers.agents.pixel_evaluation import MIN_SHARE, Player, action_shares, score_agent
from explainers.agents.teachers import Teacher, make_teacher
from explainers.agents.training import pixel_recipes as recipes
from explainers.agents.training.pixel_checkpoints import Checkpoints
from explainers.agents.training.pixel_imitation import Imitation
from explainers.agents.training.pixel_recipes import PixelTrainingSettings
from explainers.agents.training.pixel_reinforcement import Reinforcement
from explainers.agents.training.pixel_student import Student
from explainers.core.budget import Budget
from explainers.core.errors import ExplainerError
from explainers.tasks.pixels.task import PixelTask

LIBRARIES = ("xrl-study-platform", "stable-baselines3", "torch")
IMITATION, REINFORCEMENT = "imitation", "reinforcement"
# The shares of a phase's budget at which the agent is validated.
CHECKPOINT_SHARES = (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 1.0)
SHARES_WITH_A_TEACHER = {IMITATION: (1.0,), REINFORCEMENT: (0.5, 1.0)}
IMITATION_LEAD = 0.02
"""The weights from before the algorithm began are kept only if they lead by this share. Less is
the noise of validation, and would leave an agent that the named algorithm never touched."""


def train_pixel_agent(
    task: PixelTask,
    settings: PixelTrainingSettings,
    name: str,
    on_step: Callable[[Budget], None] = lambda budget: None,
    on_checkpoint: Callable[[PixelAgent], None] = lambda best: None,
    checkpoints: Path | None = None,
) -> PixelAgent:
    """The checkpoint of highest mean return on the validation episodes, scored on other ones.

    One that nearly always does the same leaves nothing to explain, so it is the last resort.
    Training is saved in the folder `checkpoints` as it goes, and resumes from what is there.
    """
    training = _Training(task, settings, name, on_step, on_checkpoint, checkpoints)
    training.reinforce(training.imitate(training.teacher) if training.teacher else None)
    agent, episodes = training.best(), settings.test_episodes or recipes.episodes_of(task.name)[1]
    agent.about["test"] = score_agent(
        task, agent, range(TEST_FIRST_SEED, TEST_FIRST_SEED + episodes)
    )
    return agent


class _Training:
    def __init__(
        self,
        task: PixelTask,
        settings: PixelTrainingSettings,
        name: str,
        on_step: Callable[[Budget], None],
        on_checkpoint: Callable[[PixelAgent], None],
        folder: Path | None,
    ) -> None:
        self.task, self.settings, self.name = task, settings, name
        self.on_step, self.on_checkpoint = on_step, on_checkpoint
        self.teacher = make_teacher(task) if settings.imitates else None
        self.recipe = recipes.IMITATION.get(task.name, recipes.ImitationRecipe())
        self.architecture = _architecture(task, settings)
        self.arguments = recipes.arguments_for(task.name, bool(task.road), settings)
        self.device, self.player = choose_device(settings.device), Player(task)
        episodes = settings.validation_episodes or recipes.episodes_of(task.name)[0]
        self.seeds = range(VALIDATION_FIRST_SEED, VALIDATION_FIRST_SEED + episodes)
        run = {"task": task.name, "env_config": task.env_config}
        self.checkpoints = Checkpoints(folder, run | settings.model_dump(exclude={"device"}))
        # All that a checkpoint holds: these, each phase's state, and the best weights so far.
        self.state: dict[str, Any] = {"validation": [], "used": {}} | self.checkpoints.load()
        self.budgets = {
            phase: Budget(*limits, *self.state["used"].get(phase, ()))
            for phase, limits in zip((IMITATION, REINFORCEMENT), self._limits(), strict=True)
        }

    def imitate(self, teacher: Teacher) -> Student:
        torch.manual_seed(self.settings.seed)
        q_per_logit = self.recipe.q_per_logit if self.settings.algorithm == "dqn" else None
        student, budget = Student(self.architecture, q_per_logit), self.budgets[IMITATION]
        student.to(self.device)
        if budget.share == 1:
            student.load_state_dict(self.state[IMITATION]["student"])
            return student
        gamma, folder = self.arguments["gamma"], self.checkpoints.folder
        phase = Imitation(self.task, teacher, student, self.recipe, gamma, folder)
        if IMITATION in self.state:
            phase.restore(self.state[IMITATION])
        else:
            played = self.player.play_teacher(teacher, self.seeds)
            self.state["teacher_return"] = float(played.returns.mean())
        after_step = self._watch(IMITATION, phase.state, student.agent_weights)
        for _ in phase.run(budget, self.settings.seed):
            after_step()
        return student

    def reinforce(self, student: Student | None) -> None:
        given = self.architecture, self.arguments, self.budgets[REINFORCEMENT], self.device
        phase = Reinforcement(self.task, self.settings, *given)
        if student:
            phase.start_from(student, self.recipe.anchor_weight)
        if REINFORCEMENT in self.state:
            phase.restore(self.state[REINFORCEMENT])
        phase.run(self._watch(REINFORCEMENT, phase.state, phase.agent_weights))

    def best(self) -> PixelAgent:
        """The best checkpoint so far, with the record of its training."""
        kept, agent = self._kept(), self._agent(self.state["best"])
        record = self.settings.model_dump(include={"algorithm", "network", "seed"})
        record |= self.arguments | self.budgets[REINFORCEMENT].used()
        if self.teacher:
            used = self.budgets[IMITATION].used()
            teacher = {"teacher": type(self.teacher).__name__, "teacher_reads": self.teacher.reads}
            teacher["teacher_validation_return"] = self.state["teacher_return"]
            record[IMITATION] = teacher | used | asdict(self.recipe)
            del record[IMITATION]["steps"], record[IMITATION]["reinforcement_steps"]
            for clock in ("minutes", "processor_minutes"):
                record[clock] = round(record[clock] + used[clock], 2)
        record |= {"kept_phase": kept["phase"], "kept_step": kept["step"]}
        record |= {"validation_episodes": len(self.seeds), "validation": self.state["validation"]}
        agent.about["training"] = record
        agent.about["versions"] = {library: version(library) for library in LIBRARIES}
        return agent

    def _limits(self) -> Sequence[tuple[int | None, float | None]]:
        """The steps and minutes of imitation, and those of reinforcement learning."""
        given, recipe = self.settings, self.recipe
        if not given.minutes:
            usual = recipe.reinforcement_steps if self.teacher else recipes.DEFAULT_STEPS
            return (given.imitation_steps or recipe.steps, None), (given.steps or usual, None)
        first = given.minutes * recipes.IMITATION_SHARE if self.teacher else 0.0
        return (given.imitation_steps, first), (given.steps, given.minutes - first)

    def _watch(
        self, phase: str, state: Callable[[], Any], weights: Callable[[], Any]
    ) -> Callable[[], None]:
        """Start the phase's clock. The function that it gives validates and saves when due."""
        budget = self.budgets[phase]
        shares = SHARES_WITH_A_TEACHER[phase] if self.teacher else CHECKPOINT_SHARES
        due = [share for share in shares if share > budget.share]

        def after_step() -> None:
            if is_validated := budget.share >= due[0]:
                due[:] = [share for share in due if share > budget.share]
                self._validate(phase, self._agent(weights()))
            if is_validated or self.checkpoints.is_due:
                self.state["used"][phase] = budget.steps, budget.minutes, budget.processor_minutes
                self.state[phase] = state()
                self.checkpoints.save(self.state)
            if is_validated:
                self.on_checkpoint(self.best())
            self.on_step(budget)

        budget.start()
        return after_step

    def _validate(self, phase: str, agent: PixelAgent) -> None:
        played = self.player.play_agent(agent, self.seeds)
        result = {"phase": phase, "step": self.budgets[phase].steps}
        result["mean_return"] = float(played.returns.mean())
        result["varies"] = bool(action_shares(self.task, played).max() < 1 - MIN_SHARE)
        self.state["validation"].append(result)
        if self._kept() is result:
            self.state["best"] = agent.state_dict()

    def _kept(self) -> dict[str, Any]:
        def merit(result: dict[str, Any]) -> tuple[bool, float]:
            handicap = IMITATION_LEAD * abs(result["mean_return"]) * (result["phase"] == IMITATION)
            return result["varies"], result["mean_return"] - handicap

        return max(reversed(self.state["validation"]), key=merit)

    def _agent(self, weights: Any) -> PixelAgent:
        on_cpu = {key: value.cpu() for key, value in weights.items()}
        agent = PixelAgent(self.name, self.architecture, on_cpu, {"task": self.task.name})
        return agent.for_task(self.task)


def _architecture(task: PixelTask, settings: PixelTrainingSettings) -> Architecture:
    shape = {"size": task.size, "outputs": len(task.action_of)}
    own = recipes.TASK_NETWORKS.get((task.name, settings.network), {})
    architecture = Architecture(**shape, **recipes.NETWORKS[settings.network] | own)
    if min(architecture.map_shape) < 1:
        raise ExplainerError(
            f"Frames of {task.size} are too small for the {settings.network} network."
        )
    return architecture
