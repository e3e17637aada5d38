"""Explain an agent's failures from Python."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from explainers.agents.interface import Agent
from explainers.agents.pairing import prepare
from explainers.core.errors import ExplainerError
from explainers.core.settings import checked
from explainers.methods.acter.explanation import Explanation
from explainers.methods.acter.run import ActerRun, read_explanations
from explainers.methods.acter.settings import ActerSettings
from explainers.rendering.lettering import read_lettering
from explainers.tasks.failure_rules import FailureSpec
from explainers.tasks.protocol import Task


def explain(
    task: Any,
    agent: Agent | str | Path,
    *,
    failure: FailureSpec | None = None,
    episodes: int = 100,
    seed: int = 0,
    env_config: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    render: bool | None = None,
    words: str | Path | Mapping[str, Any] | None = None,
    font: str | Path | None = None,
    workers: int = 1,
    **settings: Any,
) -> list[Explanation]:
    """Play episodes `seed` to `seed + episodes - 1`, and explain each one's first failure.

    `task` is "highway", "farm", a Gymnasium id, an environment, or a function that makes one.
    `agent` is a function from observation to action, a Stable-Baselines3 model, or what
    `load_agent` takes. `failure` is a named one, or a function from a `Step` to a truth value.
    With `out`, the explanations and a stimulus set are written there, unless `render` is False.
    `words` and `font` are the files of `--words` and `--font`; `words` may also be a mapping.
    Further arguments are those of `ActerSettings`, such as `horizon` or `options`.
    """
    if episodes < 1 or seed < 0:
        raise ExplainerError("`episodes` must be 1 or more, and `seed` 0 or more.")
    if render and out is None:
        raise ExplainerError("Clips need somewhere to go: give `out`.")
    lettering = read_lettering(words, font)
    ready, actor = prepare(task, agent, env_config, failure)
    if ready.notice:
        warnings.warn(ready.notice, stacklevel=2)
    seeds = range(seed, seed + episodes)
    run = ActerRun(ready, actor, acter_settings(ready, settings), seeds, lettering=lettering)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out)
        summary = run.write(folder, render=out is not None and render is not False, workers=workers)
        if not summary.failures:
            warnings.warn(never_failed(ready, episodes), stacklevel=2)
        return list(read_explanations(folder))


def acter_settings(task: Task, given: Mapping[str, Any]) -> ActerSettings:
    return checked(ActerSettings, {**task.defaults, **given})


def never_failed(task: Task, episodes: int) -> str:
    return (
        f"The agent never failed ({task.rule.name}) in {episodes:,} episodes, so there is nothing "
        "to explain. Play more episodes, or define failure more strictly."
    )
