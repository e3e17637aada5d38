from argparse import ArgumentParser
from typing import Any

from explainers.app.commands import (
    add_settings_arguments,
    add_task_arguments,
    announce,
    env_config,
    given_settings,
)
from explainers.app.options import OptionError
from explainers.app.progress import progress
from explainers.core.errors import ExplainerError
from explainers.core.settings import checked
from explainers.methods.acter.settings import MAX_HORIZON, ActerSettings
from studyplatform.commands import between

TITLE, SEES = "ACTER", "numbers"
HELP = "Which other actions would have avoided each failure."
GROUPS = ("training", "testing")
FIRST_OPTIONS = {"agent": None, "training": 10, "testing": 10, "episodes": None}
EPISODES, MOST_NEEDED_EPISODES = 100, 200_000


def add_arguments(parser: ArgumentParser) -> None:
    add_task_arguments(parser, default=None)
    parser.add_argument("--workers", type=between(1, 1024), help="default: one for each core")
    text = f"default: as many as the training and test scenarios need; without those, {EPISODES}"
    parser.add_argument("--episodes", type=between(1, 10**6), help=text)
    add_settings_arguments(parser, ActerSettings)
    for group in GROUPS:
        text = f"keep only N {group} failures, each with one right answer, and those in balance"
        parser.add_argument(f"--{group}", type=between(1, 500), metavar="N", help=text)


def check(options: dict[str, Any]) -> None:
    from explainers.rendering.replays.layout import MAX_DECISIONS

    given = given_settings(ActerSettings, options)
    if given.get("horizon", 0) > MAX_DECISIONS and not options["no_render"]:
        raise OptionError("horizon", f"A clip can show {MAX_DECISIONS} decisions at most.")
    for name in ("lock", "forbid"):
        if name in given and any(options[group] for group in GROUPS):
            raise OptionError(
                name,
                "Participants may change any step to any action. "
                "To use this, leave the numbers of training and test scenarios empty.",
            )
    # Another task may have a horizon of its own, which only its simulator knows.
    assumed = {} if options["task"] == "highway" else {"horizon": MAX_HORIZON}
    try:
        checked(ActerSettings, assumed | given)
    except ExplainerError as error:
        raise OptionError("lock", str(error)) from error


def run(options: dict[str, Any]) -> str:
    from explainers.api import acter_settings, never_failed, prepare
    from explainers.methods.acter.run import EXPLANATIONS, STIMULI, ActerRun
    from explainers.rendering.lettering import read_lettering

    lettering = read_lettering(options["words"], options["font"])
    config = env_config(options)
    task, agent = prepare(options["task"], options["agent"], config, options["failure"])
    announce(task)
    out, settings = options["out"], acter_settings(task, given_settings(ActerSettings, options))
    select = {group: options[group] for group in GROUPS if options[group]}
    count = options["episodes"] or (MOST_NEEDED_EPISODES if select else EPISODES)
    episodes = range(options["seed"], options["seed"] + count)
    until_enough = bool(select) and not options["episodes"]
    summary = ActerRun(task, agent, settings, episodes, select, lettering, until_enough).write(
        out, render=not options["no_render"], workers=options["workers"], progress=progress
    )
    if not summary.failures:
        return never_failed(task, summary.episodes)
    lines = [
        f"{summary.episodes} episodes, {summary.failures} failures{' chosen' * bool(select)}, "
        f"{summary.explained} with a counterfactual: {out / EXPLANATIONS}"
    ]
    if not summary.explained:
        lines.append("These failures may have been settled earlier. Try a longer --horizon.")
    if summary.scenarios:
        lines.append(f"A stimulus set of {summary.scenarios} scenarios: {out / STIMULI}")
    return "\n".join(lines)
