"""The methods that the command, admin and the API offer, and how those of release 0.1.0 still fit.

That release had no plug-ins. Its methods were modules put into `METHODS`, with `TITLE`, `HELP`,
`SEES`, `FIRST_OPTIONS`, `add_arguments(parser)`, `check(options)` and `run(options)`.
"""

from argparse import Action, ArgumentParser, ArgumentTypeError
from collections import ChainMap
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, create_model, model_validator

from explainers.app.inputs import ExplainInputs, described
from explainers.app.options import Options
from explainers.core.registry import INSTALLED

METHODS: ChainMap[str, Any] = ChainMap({}, INSTALLED)  # type: ignore[arg-type]


def add_module_flags(parser: ArgumentParser, module: Any) -> None:
    add = parser.add_argument
    add("--agent", required=True)
    add("--seed", type=int, default=0, help="the first episode's")
    add("--no-render", action="store_true", help="make no stimulus set")
    for flag in ("--env-config", "--words", "--font"):
        add(flag, type=Path)
    module.add_arguments(parser)


def as_models(module: Any) -> tuple[type[BaseModel], type[BaseModel], Callable[..., str]]:
    """A module's inputs, settings and work, as a `Recipe` has them."""
    flags = _Recorder()
    add_module_flags(flags, module)
    defaults = {flag.dest: flag.default for flag in flags.added}
    own = [flag for flag in flags.added if flag.dest not in ExplainInputs.model_fields]
    fields: Any = {flag.dest: _as_field(flag) for flag in own}
    check: Any = model_validator(mode="after")(lambda it: module.check(defaults | dict(it)) or it)
    settings = create_model("Settings", __validators__={"_check": check}, **fields)

    def work(out: Path, inputs: BaseModel, given: Options) -> str:
        return module.run(dict(inputs) | dict(settings(**given)) | {"out": out})

    return ExplainInputs, settings, work


class _Recorder(ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False)
        self.added: list[Action] = []

    def add_argument(self, *names: Any, **details: Any) -> Action:
        self.added.append(super().add_argument(*names, **details))
        return self.added[-1]


def _as_field(flag: Action) -> tuple[Any, Any]:
    """Plain text and paths could name a place on the server, so a browser may not give them."""

    def read(given: Any) -> Any:
        try:
            return flag.type(str(given)) if callable(flag.type) else given
        except ArgumentTypeError as error:
            raise ValueError(str(error)) from error

    is_offered = flag.choices or flag.nargs == 0 or flag.type not in (None, str, Path)
    admin = flag.dest if flag.dest in ("task", "failure", "device") else bool(is_offered)
    kind: Any = (
        Literal[*flag.choices]
        if flag.choices
        else Annotated[int | float | str, BeforeValidator(read)]
    )
    kind = bool if flag.nargs == 0 else list[kind] if flag.nargs in ("+", "*") else kind
    return Annotated[kind, described(flag.help or "", admin)], Field(flag.default)
