"""What an RL Zoo run says in `args.yml` and `config.yml`. The web process imports this."""

import json
from dataclasses import dataclass
from typing import Any

import yaml

from explainers.core.errors import ExplainerError

ARGUMENTS, CONFIG, STATISTICS = "args.yml", "config.yml", "vecnormalize.pkl"
MAX_ALIASES = 12  # With more, a small file could stand for an enormous one.


@dataclass(frozen=True)
class ZooSettings:
    env_id: str
    env_kwargs: dict[str, Any]
    is_normalized: bool
    frames: int
    wrappers: dict[str, dict[str, Any]]
    """The arguments of each, by the name of its class."""


class _Loader(yaml.SafeLoader):
    """Reads the Zoo's ordered dictionaries and tuples. Any other Python object stays a node."""


def _python_object(loader: yaml.SafeLoader, tag: str, node: Any) -> Any:
    if tag == "object/apply:collections.OrderedDict":
        return dict(*loader.construct_sequence(node, deep=True))
    return loader.construct_sequence(node, deep=True) if tag == "tuple" else node


_Loader.add_multi_constructor("tag:yaml.org,2002:python/", _python_object)


def parse_zoo_settings(arguments: bytes, config: bytes) -> ZooSettings:
    """From the contents of the two files."""
    try:
        if max(arguments.count(b"*"), config.count(b"*")) > MAX_ALIASES:
            raise ValueError(f"there are over {MAX_ALIASES} aliases")
        given, tuned = (yaml.load(content, _Loader) for content in (arguments, config))
        kwargs = {**(tuned.get("env_kwargs") or {}), **(given.get("env_kwargs") or {})}
        kwargs.pop("render_mode", None)
        return ZooSettings(
            env_id=given["env"].strip(),
            env_kwargs=json.loads(json.dumps(kwargs, default=_refuse_object)),
            is_normalized=bool(tuned.get("normalize")),
            frames=int(tuned.get("frame_stack") or 1),
            wrappers=_wrappers(tuned.get("env_wrapper")) | _wrappers(tuned.get("vec_env_wrapper")),
        )
    except Exception as error:  # Besides YAML's own errors, any value may be of another type.
        raise ExplainerError(
            f"The run's {ARGUMENTS} and {CONFIG} cannot be read as RL Zoo writes them "
            f"({type(error).__name__}: {str(error)[:200]})."
        ) from error


def _refuse_object(node: Any) -> None:
    raise ValueError("env_kwargs holds a Python object, which is not run")


def _wrappers(listed: Any) -> dict[str, dict[str, Any]]:
    """The Zoo takes one or a list. Each is a dotted name, or a name with its arguments."""
    found: dict[str, dict[str, Any]] = {}
    for one in listed if isinstance(listed, list) else filter(None, [listed]):
        for name, arguments in (one if isinstance(one, dict) else {one: {}}).items():
            dotted = name.tag if isinstance(name, yaml.Node) else name
            found[dotted.rpartition(".")[2]] = dict(arguments or {})
    return found
