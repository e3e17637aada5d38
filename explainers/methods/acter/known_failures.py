"""ACTER on episodes that are known to fail, under names that a study already uses."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from explainers.core.errors import ExplainerError
from explainers.core.method import Method
from explainers.methods.acter import acter
from explainers.methods.acter.explaining import explain_failures
from explainers.methods.acter.failures import find_failure


def acter_on_episodes(seeds: Mapping[str, int]) -> Method:
    """`seeds` gives each scenario's episode by its name."""

    def explain(task: Any, agent: Any, settings: Any, run: Any) -> Any:
        failures = {}
        for name, seed in seeds.items():
            if (failure := find_failure(task, agent, seed, settings.horizon)) is None:
                raise ExplainerError(f"Episode {seed} was chosen for its failure, but it has none.")
            failures[name] = failure
        return explain_failures(task, agent, settings, run, failures)

    record = {"episodes": {"seeds": dict(seeds)}, "select": {}}
    return replace(acter, explain=explain, check=lambda *_: record)
