"""What the explainers' commands share. They import the libraries only once they run."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from explainers.errors import ExplainerError
from explainers.files import read_config
from explainers.tasks import TASKS, make_task
from explainers.tasks.protocol import Task
from studyplatform.commands import PlatformCommand
from studyplatform.refusal import Refusal

Settings = TypeVar("Settings", bound=BaseModel)


class ExplainerCommand(PlatformCommand):
    needs_data = False
    refusals = (Refusal, ExplainerError)

    def make_task(self, options: dict[str, Any], default_config: dict[str, Any]) -> Task:
        """The file's settings take the place of the default's settings of the same name."""
        given = read_config(options["env_config"]) if options["env_config"] else {}
        task = make_task(options["task"], default_config | given)
        if task.notice:
            self.stderr.write(task.notice)
        return task


def add_task_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--task", default="highway", help=f"one of: {', '.join(TASKS)}")
    parser.add_argument(
        "--env-config", type=Path, metavar="FILE", help="the environment's config, as JSON or YAML"
    )


def add_settings_arguments(parser: ArgumentParser, model: type[BaseModel]) -> None:
    """A flag for each setting."""
    for name, field in model.model_fields.items():
        is_choice = get_origin(field.annotation) is Literal
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            choices=get_args(field.annotation) if is_choice else None,
            nargs="+" if get_origin(field.annotation) is tuple else None,
            metavar=None if is_choice else "N",
            help=f"{field.description} (default: {field.default})",
        )


def read_settings(model: type[Settings], options: dict[str, Any]) -> Settings:
    given = {name: options[name] for name in model.model_fields if options[name] is not None}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = str(problem["loc"][0]).replace("_", "-")
        raise Refusal(f"--{flag} {problem['input']}: {problem['msg']}.") from error
