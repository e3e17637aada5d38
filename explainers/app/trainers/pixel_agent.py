import shlex
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from explainers.agents.training.pixel_recipes import PixelTrainingSettings, score_in_words
from explainers.app.inputs import Inputs, PixelTaskName
from explainers.app.options import Options
from explainers.app.progress import budget_bar
from explainers.core.budget import Budget
from explainers.core.settings import checked
from explainers.tasks.pixels import make_pixel_task
from studyplatform.refusal import Refusal

SETTINGS = PixelTrainingSettings
HELP = "An agent that sees four gray frames. The best checkpoint so far is kept as training goes."
UNFINISHED = "unfinished"
"""The folder, beside the agent, from which stopped training resumes."""


class TrainingInputs(Inputs):
    task: PixelTaskName = "highway"


def run(out: Path, inputs: TrainingInputs, given: Options) -> str:
    from explainers.agents.pixel_storage import save_pixel_agent
    from explainers.agents.storage import DESCRIPTION, WEIGHTS
    from explainers.agents.training.pixels import IMITATION, train_pixel_agent

    settings, unfinished = checked(SETTINGS, given), out / UNFINISHED
    if not unfinished.is_dir() and ((out / DESCRIPTION).exists() or (out / WEIGHTS).exists()):
        raise Refusal(f"{out} already holds an agent or a generator. Choose another folder.")
    task, name = make_pixel_task(str(inputs.task), inputs.config()), out.resolve().name

    def save(agent: Any) -> None:
        agent.about["training"]["command"] = _command(inputs, settings, name)
        save_pixel_agent(agent, out)

    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as bar:
        on_step = _bar_for_each_phase(bar)
        agent = train_pixel_agent(task, settings, name, on_step, save, unfinished)
    save(agent)
    shutil.rmtree(unfinished)
    training, test = agent.about["training"], agent.about["test"]
    kept = f"of step {training['kept_step']:,}"
    if training["kept_phase"] == IMITATION:
        kept = f"as it was after imitation, which {settings.algorithm.upper()} did not improve,"
    return (
        f"Saved the agent {kept} in {out}. "
        f"Its mean return on {test['episodes']:,} unseen episodes is {score_in_words(test)}."
    )


def _bar_for_each_phase(bar: ExitStack) -> Callable[[Budget], None]:
    shown: dict[int, Callable[[Budget], None]] = {}

    def show(budget: Budget) -> None:
        if id(budget) not in shown:
            bar.close()
            shown[id(budget)] = bar.enter_context(
                budget_bar("Training, second phase" if shown else "Training")
            )
        shown[id(budget)](budget)

    return show


def _command(inputs: TrainingInputs, settings: PixelTrainingSettings, name: str) -> str:
    """The command that trains this agent again. Files are named without their folders."""
    words = ["studyplatform", "train", "pixel-agent", "--task", str(inputs.task)]
    words += ["--env-config", inputs.env_config.name] if inputs.env_config else []
    for option, value in settings.model_dump(exclude_defaults=True).items():
        words += [f"--{option.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join([*words, "--out", name])
