"""The file that makes a folder of rendered media a stimulus set."""

from pathlib import Path
from typing import Any

from explainers.core.files import write_json

FORMAT_VERSION = 1
MAX_TITLE_CHARACTERS = 200  # The platform refuses more, and an agent is named after any file.


def write_manifest(
    folder: Path, title: str, provenance: dict[str, Any], scenarios: list[dict[str, Any]]
) -> None:
    manifest = {
        "format_version": FORMAT_VERSION,
        "title": title[:MAX_TITLE_CHARACTERS],
        "provenance": provenance,
        "scenarios": scenarios,
    }
    write_json(folder / "manifest.json", manifest)
