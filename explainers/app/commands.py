"""What the explainers' commands share. They import the libraries only once they run."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from explainers.errors import ExplainerError
from explainers.files import read_config
from explainers.tasks import TASKS
from explainers.tasks.failure_rules import NAMED
from explainers.tasks.protocol import Task
from studyplatform.commands import PlatformCommand
from studyplatform.refusal import Refusal


class ExplainerCommand(PlatformCommand):
    needs_data = False
    refusals = (Refusal, ExplainerError)

    def announce(self, task: Task) -> None:
        if task.notice:
            self.stderr.write(task.notice)


def add_task_arguments(parser: ArgumentParser, default: str | None) -> None:
    add = parser.add_argument
    add("--task", default=default, help=f"{', '.join(TASKS)} or a Gymnasium id")
    add("--env-config", type=Path, metavar="FILE", help="the environment's config, as JSON or YAML")
    add("--failure", metavar="NAME[:KEY=VALUE,...]", help=f"one of: {', '.join(NAMED)}")


def env_config(options: dict[str, Any]) -> dict[str, Any]:
    return read_config(options["env_config"]) if options["env_config"] else {}


def add_settings_arguments(parser: ArgumentParser, model: type[BaseModel]) -> None:
    """A flag for each setting."""
    for name, field in model.model_fields.items():
        kinds = [field.annotation, *get_args(field.annotation)]
        choices = next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), None)
        many: dict[str, Any] = {"nargs": "+", "action": "extend"}
        default = "" if field.default in (None, ()) else f" (default: {field.default})"
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            choices=choices,
            metavar=None if choices else "X",
            help=f"{field.description}{default}",
            **many if tuple in map(get_origin, kinds) else {},
        )


def given_settings(model: type[BaseModel], options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in model.model_fields if options[name] is not None}
