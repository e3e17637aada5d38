"""What the explainers' commands share. They import the libraries only once they run."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from pydantic import BaseModel

from explainers.app.options import Setting
from explainers.core.errors import ExplainerError
from explainers.core.files import read_config
from explainers.tasks import TASKS
from explainers.tasks.failure_rules import NAMED
from studyplatform.commands import PlatformCommand
from studyplatform.refusal import Refusal

if TYPE_CHECKING:
    from explainers.tasks.protocol import Task


class ExplainerCommand(PlatformCommand):
    needs_data = False
    refusals = (Refusal, ExplainerError)


def announce(task: "Task") -> None:
    if task.notice:
        print(task.notice, file=sys.stderr)


def add_task_arguments(parser: ArgumentParser, default: str | None) -> None:
    add = parser.add_argument
    usual = default or "the agent's own"
    add(
        "--task",
        default=default,
        help=f"one of {', '.join(TASKS)}, or a Gymnasium id (default: {usual})",
    )
    add("--failure", metavar="NAME[:KEY=VALUE,...]", help=f"one of: {', '.join(NAMED)}")


def add_env_config_argument(parser: ArgumentParser) -> None:
    text = "the environment's config, as JSON or YAML"
    parser.add_argument("--env-config", type=Path, metavar="FILE", help=text)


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
            type=Setting(model, name),
            choices=choices,
            metavar=None if choices else "X",
            help=f"{field.description}{default}",
            **many if tuple in map(get_origin, kinds) else {},
        )


def given_settings(model: type[BaseModel], options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in model.model_fields if options[name] is not None}
