"""Check a user's settings against their model, and refuse in one sentence."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from explainers.core.errors import ExplainerError

Settings = TypeVar("Settings", bound=BaseModel)


def checked(model: type[Settings], given: Mapping[str, Any]) -> Settings:
    if unknown := sorted(set(given) - set(model.model_fields)):
        known = ", ".join(model.model_fields)
        raise ExplainerError(f"There is no setting {unknown[0]!r}. The settings are: {known}.")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        where = f"{problem['loc'][0]} = {problem['input']}: " if problem["loc"] else ""
        raise ExplainerError(f"{where}{problem['msg'].removeprefix('Value error, ')}.") from error
