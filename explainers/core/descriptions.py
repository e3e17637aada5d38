"""The JSON file that describes a stored agent or generator."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from explainers.core.errors import ExplainerError
from explainers.core.files import read_config

Description = TypeVar("Description", bound=BaseModel)


def read_fields(path: Path, format_version: int) -> dict[str, Any]:
    fields = read_config(path)
    if fields.get("format_version") != format_version:
        raise ExplainerError(
            f"{path} has format_version {fields.get('format_version')!r}; "
            f"this release reads {format_version}."
        )
    return fields


def described(model: type[Description], fields: dict[str, Any], path: Path) -> Description:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise ExplainerError(f"{path} is damaged: {where}: {problem['msg']}.") from error
