from pathlib import Path

from explainers.agents.training.pixel_recipes import PixelTrainingSettings, score_in_words
from explainers.app.inputs import Inputs, PixelTaskName
from explainers.app.options import Options
from explainers.app.progress import budget_bar
from explainers.core.settings import checked
from explainers.tasks.pixels import make_pixel_task
from studyplatform.refusal import Refusal

SETTINGS = PixelTrainingSettings
HELP = "An agent that sees four gray frames. The best checkpoint so far is kept as training goes."


class TrainingInputs(Inputs):
    task: PixelTaskName = "highway"


def run(out: Path, inputs: TrainingInputs, given: Options) -> str:
    from explainers.agents.pixel_storage import save_pixel_agent
    from explainers.agents.storage import DESCRIPTION, WEIGHTS
    from explainers.agents.training.pixels import train_pixel_agent

    settings = checked(SETTINGS, given)
    if (out / DESCRIPTION).exists() or (out / WEIGHTS).exists():
        raise Refusal(f"{out} already holds an agent or a generator. Choose another folder.")
    task = make_pixel_task(str(inputs.task), inputs.config())
    out.mkdir(parents=True, exist_ok=True)
    with budget_bar("Training") as on_step:
        agent = train_pixel_agent(
            task, settings, out.resolve().name, on_step, lambda best: save_pixel_agent(best, out)
        )
    save_pixel_agent(agent, out)
    step, test = agent.about["training"]["kept_step"], agent.about["test"]
    return (
        f"Saved the agent of step {step:,} in {out}. "
        f"Its mean return on {test['episodes']:,} unseen episodes is {score_in_words(test)}."
    )
