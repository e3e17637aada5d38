from argparse import ArgumentParser
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from explainers.agents.training.network_recipes import DEFAULT_ENV_CONFIGS, TrainingSettings
from explainers.app.commands import (
    add_settings_arguments,
    add_task_arguments,
    announce,
    env_config,
    given_settings,
)
from explainers.app.progress import budget_bar, progress
from explainers.core.budget import Budget
from explainers.core.settings import checked
from explainers.tasks import make_task
from studyplatform.commands import between
from studyplatform.refusal import Refusal

HELP = "An agent that sees numbers, for ACTER to explain. The best checkpoint is kept."
LIBRARIES = ("xrl-study-platform", "stable-baselines3", "torch")


def add_arguments(parser: ArgumentParser) -> None:
    add_task_arguments(parser, default="highway")
    parser.add_argument(
        "--test-episodes",
        type=between(1, 10**6),
        default=1000,
        metavar="N",
        help="episodes to score the agent",
    )
    add_settings_arguments(parser, TrainingSettings)


def run(out: Path, options: dict[str, Any]) -> str:
    from explainers.agents.evaluation import TEST_FIRST_SEED, evaluate
    from explainers.agents.storage import DESCRIPTION, save_agent
    from explainers.agents.training.network import Checkpoint, train

    settings = checked(TrainingSettings, given_settings(TrainingSettings, options))
    if (out / DESCRIPTION).exists():
        raise Refusal(f"{out} already holds an agent. Choose another folder.")
    config = DEFAULT_ENV_CONFIGS.get(options["task"], {}) | env_config(options)
    task = make_task(options["task"], config, options["failure"])
    announce(task)
    out.mkdir(parents=True, exist_ok=True)

    def save(best: Checkpoint, steps_done: int, **more: Any) -> None:
        training = settings.model_dump(include={"steps", "seed", "validation_episodes"})
        training |= {**best.recipe, "steps_done": steps_done, "kept_step": best.steps}
        versions = {name: version(name) for name in LIBRARIES}
        save_agent(best.agent, out, {"training": training, "versions": versions, **more})

    with budget_bar("Training") as show:
        show(Budget(settings.steps, None))

        def on_checkpoint(steps: int, best: Checkpoint) -> None:
            save(best, steps)
            show(Budget(settings.steps, None, steps), {"best return": best.validation.mean_return})

        best = train(task, settings, out.resolve().name, on_checkpoint)

    test_episodes = options["test_episodes"]
    seeds = range(TEST_FIRST_SEED, TEST_FIRST_SEED + test_episodes)
    score = evaluate(task, best.agent, progress(seeds, "Testing", test_episodes))
    save(best, settings.steps, test=asdict(score))
    return (
        f"Saved the agent of step {best.steps:,} in {out}. "
        f"On {score.episodes:,} unseen episodes it fails in {score.failure_rate:.1%}, "
        f"with a mean return of {score.mean_return:.2f}."
    )
