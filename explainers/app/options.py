"""What a command declares, read back so that a form and a job need not declare it again."""

from argparse import Action, ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from explainers.core.errors import ExplainerError


class OptionError(ExplainerError):
    """Names the option that is at fault, so that a form can say it beside that field."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True)
class Setting:
    """The type of a flag that stands for a field of a settings model."""

    model: type[BaseModel]
    name: str

    def __call__(self, text: str) -> str:
        return text  # The command checks its settings together.

    def read(self, given: Any) -> Any:
        """Whether it agrees with the other settings is not asked here."""
        try:
            return self.model.model_validate({self.name: given}).model_dump(mode="json")[self.name]
        except ValidationError as error:
            if own := [problem["msg"] for problem in error.errors() if problem["loc"]]:
                raise OptionError(self.name, f"{own[0].partition(', unable')[0]}.") from error
            return given


class _Recorder(ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False)
        self.options: dict[str, Action] = {}

    def add_argument(self, *names: Any, **details: Any) -> Action:
        option = super().add_argument(*names, **details)
        self.options[option.dest] = option
        return option


def declared_options(add_arguments: Callable[[ArgumentParser], None]) -> dict[str, Action]:
    recorder = _Recorder()
    add_arguments(recorder)
    return recorder.options
