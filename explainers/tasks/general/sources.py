"""Build the user's environment, from an id, an instance or a function."""

import copy
import re
from importlib import import_module
from typing import Any

import gymnasium

from explainers.core.errors import ExplainerError
from explainers.core.files import as_json
from explainers.core.plugins import TASK_GROUP, plugins
from explainers.tasks.general.roads import is_road
from explainers.tasks.screens import allow_drawing

EXTRAS = {
    "atari": (r"^ALE/|NoFrameskip", "ale_py"),
    "minigrid": (r"^(MiniGrid|BabyAI)-", "minigrid"),
}
"""By our extra, the ids that it brings, and the module that registers them."""


class Source:
    def __init__(self, source: Any, env_config: dict[str, Any]) -> None:
        self._source = source
        self.config, self.kwargs = env_config, dict(env_config)
        if isinstance(source, str):
            self.env_id = source
            if is_road_id(source):
                self.kwargs = {"config": env_config}
            return
        if env_config:
            raise ExplainerError("`env_config` goes with an id. Configure your environment itself.")
        env = self.build()
        self.env_id = env.spec.id if env.spec else type(env.unwrapped).__name__
        given = env.unwrapped.config if is_road(env) else env.spec.kwargs if env.spec else {}
        self.config = as_json({key: value for key, value in given.items() if key != "render_mode"})
        self.kwargs = {"config": self.config} if is_road(env) else self.config

    @property
    def is_by_id(self) -> bool:
        return isinstance(self._source, str)

    def build(self, **extra: Any) -> Any:
        """A fresh environment; but an instance that was given is all that there is."""
        if isinstance(self._source, gymnasium.Env):
            return self._source
        if isinstance(self._source, str):
            return _make(self._source, copy.deepcopy(self.kwargs) | extra)
        env = self._source() if callable(self._source) else None
        if not isinstance(env, gymnasium.Env):
            raise ExplainerError(
                "A task is a name, a Gymnasium id, an environment or a function that returns one, "
                f"not {self._source!r}."
            )
        return env

    def build_for_pictures(self) -> Any:
        allow_drawing()
        modes = self.build().metadata.get("render_modes", [])
        env = self.build(render_mode="rgb_array") if "rgb_array" in modes else None
        if env is None or env.render_mode != "rgb_array":
            raise ExplainerError(
                f"{self.env_id} gives no pictures, so no clips can be made. It needs "
                "render_mode='rgb_array'; or turn rendering off (--no-render)."
            )
        return env


def is_road_id(env_id: str) -> bool:
    spec = _registered(env_id)
    return spec is not None and str(spec.entry_point).startswith("highway_env.")


def _registered(env_id: str) -> Any:
    if env_id not in gymnasium.registry:
        import highway_env  # noqa: F401  Importing it registers its roads.

        for extra, (pattern, module) in EXTRAS.items():
            if re.search(pattern, env_id) and ":" not in env_id:
                _import_extra(env_id, extra, module)
    return gymnasium.registry.get(env_id)


def _import_extra(env_id: str, extra: str, module: str) -> None:
    try:
        import_module(module)
    except ImportError as error:
        raise _needs_extra(env_id, extra) from error


def _needs_extra(env_id: str, extra: str) -> ExplainerError:
    return ExplainerError(
        f'{env_id} needs the {extra} extra. In the project\'s folder: pip install ".[{extra}]"'
    )


def _make(env_id: str, kwargs: dict[str, Any]) -> Any:
    _registered(env_id)
    try:
        return gymnasium.make(env_id, disable_env_checker=True, **kwargs)
    except gymnasium.error.UnregisteredEnv as error:
        raise ExplainerError(
            f"There is no task {env_id!r}: give {', '.join(plugins(TASK_GROUP))} or a Gymnasium "
            f"id. {error}"
        ) from error
    except gymnasium.error.DeprecatedEnv as error:
        raise ExplainerError(f"{error} Give that as the task (--task).") from error
    except gymnasium.error.DependencyNotInstalled as error:
        if "Box2D" in str(error):
            raise _needs_extra(env_id, "box2d") from error
        raise ExplainerError(f"{env_id} cannot be built: {error}") from error
    except Exception as error:  # Environments seldom check their settings, so anything goes.
        raise ExplainerError(
            f"{env_id} cannot be built: {type(error).__name__}: {error}"
        ) from error
