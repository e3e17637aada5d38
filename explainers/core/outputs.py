"""The files that every run writes: `scenarios.jsonl`, and a stimulus set's manifest."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from explainers.core.files import replacing, write_json
from explainers.core.scenario import Scenario

SCENARIOS, STIMULI, MANIFEST = "scenarios.jsonl", "stimuli", "manifest.json"
FORMAT_VERSION = 1
MAX_TITLE_CHARACTERS = 200  # The platform refuses more, and an agent is named after any file.


def write_lines(path: Path, lines: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)


def write_scenarios(
    folder: Path, env_id: str, env_kwargs: dict[str, Any], scenarios: Iterable[Scenario]
) -> None:
    """A line for each, from which Gymnasium alone can replay it."""
    environment = {"env_id": env_id, "env_kwargs": env_kwargs}
    fields = ("episode_seed", "prefix", "branches", "decision", "importance")
    lines = (
        {"format_version": FORMAT_VERSION, "id": one.id, **environment}
        | {name: getattr(one, name) for name in fields}
        for one in scenarios
    )
    write_lines(folder / SCENARIOS, lines)


def write_manifest(
    folder: Path, title: str, provenance: dict[str, Any], scenarios: list[dict[str, Any]]
) -> None:
    manifest = {
        "format_version": FORMAT_VERSION,
        "title": title[:MAX_TITLE_CHARACTERS],
        "provenance": provenance,
        "scenarios": scenarios,
    }
    write_json(folder / MANIFEST, manifest)
