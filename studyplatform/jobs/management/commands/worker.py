from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from studyplatform.commands import PlatformCommand
from studyplatform.jobs import processes
from studyplatform.jobs.worker import work


class Command(PlatformCommand):
    help = "Run a worker, which does jobs such as reports. `serve` starts one by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        queues = settings.TASKS["default"]["QUEUES"]
        parser.add_argument("--queue", nargs="+", choices=queues, default=queues)
        parser.add_argument("--exit-with-parent", action="store_true", help=SUPPRESS)

    def handle(self, *, queue: list[str], exit_with_parent: bool, **_: Any) -> None:
        if exit_with_parent:
            processes.exit_with_parent()
        work(queue)
