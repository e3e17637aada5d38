from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from explainers.app.commands import ExplainerCommand, add_task_arguments, env_config
from explainers.app.methods import METHODS
from studyplatform.commands import between


class Command(ExplainerCommand):
    help = "Generate explanations of an agent, and a stimulus set that shows them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        methods = parser.add_subparsers(dest="method", required=True)
        for name, method in METHODS.items():
            own = methods.add_parser(name, help=method.HELP, description=method.HELP)
            add_task_arguments(own, default=None)
            own.add_argument("--agent", required=True, metavar="NAME_OR_FILE")
            own.add_argument(
                "--seed", type=between(0, 2**53), default=0, help="the first episode's"
            )
            own.add_argument("--out", type=Path, required=True, metavar="DIR")
            own.add_argument("--no-render", action="store_true", help="make no stimulus set")
            own.add_argument("--workers", type=between(1, 1024), help="default: one for each core")
            method.add_arguments(own)

    def handle(self, *, method: str, **options: Any) -> str:
        from explainers.api import prepare

        config = env_config(options)
        task, agent = prepare(options["task"], options["agent"], config, options["failure"])
        self.announce(task)
        return METHODS[method].run(task, agent, options)
