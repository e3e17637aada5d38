from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from explainers.app.commands import add_settings_arguments, env_config, given_settings
from explainers.app.options import OptionError
from explainers.app.progress import budget_bar, progress
from explainers.core.errors import ExplainerError
from explainers.core.settings import checked
from explainers.methods.safe_rl.settings import GeneratorSettings
from explainers.tasks.pixels import PIXEL_TASKS

HELP = "A generator of counterfactual states for a pixel agent. An interrupted run resumes."


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--agent", required=True, metavar="NAME_OR_FILE")
    add("--task", choices=PIXEL_TASKS, help="default: the one that the agent was trained on")
    add("--dataset", type=Path, metavar="DIR", help="to share one (default: states/ in --out)")
    add_settings_arguments(parser, GeneratorSettings)


def check(options: dict[str, Any]) -> None:
    try:
        checked(GeneratorSettings, given_settings(GeneratorSettings, options))
    except ExplainerError as error:
        raise OptionError("method", str(error)) from error


def run(out: Path, options: dict[str, Any]) -> str:
    from explainers.agents.pairing import prepare_pixels
    from explainers.methods.safe_rl.training import SHEETS, train_generator

    settings = checked(GeneratorSettings, given_settings(GeneratorSettings, options))
    source = options["task"], options["agent"], env_config(options), settings.device
    task, agent = prepare_pixels(*source)
    with budget_bar(f"Training on {agent.device}") as on_step:
        about = train_generator(task, agent, settings, out, options["dataset"], on_step, progress)
    training, validity = about["training"], about["validation"]["validity"]
    return (
        f"Saved the generator in {out}, after {training['steps_done']:,} steps in "
        f"{training['minutes']:.1f} minutes. It is valid on {validity:.0%} of validation states. "
        f"Look at the last contact sheet in {out / SHEETS}."
    )
