from pathlib import Path
from typing import Annotated

from explainers.app.inputs import AgentName, Inputs, PixelTaskName, described
from explainers.app.options import Options
from explainers.app.progress import budget_bar, progress
from explainers.core.settings import checked
from explainers.methods.safe_rl.settings import GeneratorSettings

SETTINGS = GeneratorSettings
HELP = "A generator of counterfactual states for a pixel agent. An interrupted run resumes."


class TrainingInputs(Inputs):
    agent: AgentName
    task: PixelTaskName = None
    dataset: Annotated[
        Path | None, described("a folder of states to share (default: states/ in --out)", False)
    ] = None


def run(out: Path, inputs: TrainingInputs, given: Options) -> str:
    from explainers.agents.pairing import prepare_pixels
    from explainers.methods.safe_rl.training import SHEETS, train_generator

    settings = checked(SETTINGS, given)
    task, agent = prepare_pixels(inputs.task, inputs.agent, inputs.config(), settings.device)
    with budget_bar(f"Training on {agent.device}") as on_step:
        about = train_generator(task, agent, settings, out, inputs.dataset, on_step, progress)
    training, validity = about["training"], about["validation"]["validity"]
    return (
        f"Saved the generator in {out}, after {training['steps_done']:,} steps in "
        f"{training['minutes']:.1f} minutes. It is valid on {validity:.0%} of validation states. "
        f"Look at the last contact sheet in {out / SHEETS}."
    )
