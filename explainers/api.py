"""Explain an agent from Python."""

import warnings
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from explainers.core.errors import ExplainerError
from explainers.core.files import read_config
from explainers.core.method import Method
from explainers.core.registry import find_method
from explainers.rendering.notebook import as_html
from explainers.running.runner import set_up
from explainers.tasks.description import DescriptionSpec
from explainers.tasks.failure_rules import FailureSpec


def explain(
    task: Any,
    agent: Any,
    *,
    method: str | Method = "acter",
    failure: FailureSpec | None = None,
    episodes: int | None = None,
    seed: int = 0,
    env_config: Mapping[str, Any] | str | Path | None = None,
    description: DescriptionSpec | None = None,
    decision_steps: int | None = None,
    normalizer: str | Path | None = None,
    other_agent: Any = None,
    out: str | Path | None = None,
    render: bool | None = None,
    words: str | Path | Mapping[str, Any] | None = None,
    font: str | Path | None = None,
    workers: int | None = 1,
    **settings: Any,
) -> list[Any]:
    """Run an explanation method, as `studyplatform explain METHOD` does.

    ACTER returns an `Explanation` for each failure, and any other method its `Scenario`s. In a
    notebook, each of them shows its clip.

    `task` is a task's name, a Gymnasium id, an environment, a function that makes one, or None for
    the agent's own. `agent` is a function from observation to action, a Stable-Baselines3 model,
    or what `--agent` takes. `failure` is a named one, or a function from a `Step` to a truth value.
    `description` is a `TaskDescription`, its fields or its file, and amends the task's own.
    With `out`, the results and a stimulus set are written there, unless `render` is False.
    `words` and `font` are the files of `--words` and `--font`; `words` may also be a mapping.
    Further arguments are the method's settings, such as `training`, `testing` or `horizon`.
    """
    if render and out is None:
        raise ExplainerError("Clips need somewhere to go: give `out`.")
    chosen = method if isinstance(method, Method) else find_method(method)
    runner = set_up(
        chosen,
        task,
        agent,
        {"seed": seed, **({} if episodes is None else {"episodes": episodes}), **settings},
        renders=out is not None and render is not False,
        env_config=read_config(Path(env_config))
        if isinstance(env_config, str | Path)
        else env_config,
        failure=failure,
        description=description,
        decision_steps=decision_steps,
        normalizer=normalizer,
        other_agent=other_agent,
        words=words,
        font=font,
    )
    if runner.task.notice:
        warnings.warn(runner.task.notice, stacklevel=2)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out)
        outcome = runner.write(folder, workers)
        results = list(chosen.read_results(folder)) if chosen.read_results else outcome.scenarios
    for warning in outcome.warnings:
        warnings.warn(warning, stacklevel=2)
    by_episode = {scenario.episode_seed: scenario for scenario in outcome.scenarios}
    for result in results:
        if scenario := by_episode.get(result.episode_seed) if chosen.read_results else result:
            show = partial(as_html, runner.task, runner.lettering, scenario, chosen.role)
            result.show_with(cache(show))
    return results
