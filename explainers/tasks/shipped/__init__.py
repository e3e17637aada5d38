"""The descriptions of well-known tasks, and the functions that they name."""

from functools import cache
from pathlib import Path
from typing import Any

from explainers.core.files import read_config
from explainers.tasks.description import TaskDescription


def shipped_description(*names: str) -> TaskDescription:
    """The entries of these names in `descriptions.yaml`, each amending those before it."""
    fields: dict[str, Any] = {}
    for name in names:
        fields |= _entries().get(name, {})
    return TaskDescription(**fields)


def description_for(env: Any) -> TaskDescription:
    """By the environment's class and its base classes; for an Atari game, also by the game."""
    core = env.unwrapped
    names = [kind.__name__ for kind in reversed(type(core).__mro__)]
    game = core.spec.kwargs.get("game") if core.spec else None
    has_lava = "Lava" in (core.spec.id if core.spec else "") or "DistShiftEnv" in names
    names += ["lava"] * ("MiniGridEnv" in names and has_lava)
    description = shipped_description(*names, f"game {game}")
    if "AtariEnv" in names:
        buttons = [_button_name(name) for name in core.get_action_meanings()]
        title = str(game or "Atari").replace("_", " ").title()
        return TaskDescription(title=title, actions=buttons).amended(description)
    if "AbstractEnv" in names and (rate := getattr(core, "config", {}).get("policy_frequency")):
        return description.amended(road_timing(rate))
    return description


def road_timing(steps_per_s: float) -> TaskDescription:
    """On one of highway-env's roads a decision lasts a second."""
    timing = {"step_seconds": 1 / steps_per_s, "safe_steps": round(5 * steps_per_s)}
    return TaskDescription(decision_steps=max(round(steps_per_s), 1), **timing)


@cache
def _entries() -> dict[str, Any]:
    return read_config(Path(__file__).with_name("descriptions.yaml"))


def _button_name(meaning: str) -> str:
    """ALE's UPLEFTFIRE is "Up and left and fire"."""
    parts = [part for part in ("up", "down", "right", "left", "fire") if part in meaning.lower()]
    return " and ".join(parts).capitalize() or "Wait"
