"""Long work, cut into units that run side by side and are not done twice."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import joblib

from explainers.files import write_json

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Wraps an iterable, given a description and its length, and reports as it is consumed."""


def silent(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items


class Units:
    """Each unit's result is saved as JSON under its name, so an interrupted run resumes."""

    def __init__(self, folder: Path, workers: int | None, progress: Progress) -> None:
        self._folder = folder
        self._workers = workers or joblib.cpu_count()
        self._progress = progress

    def path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def run(self, description: str, work: Mapping[str, Callable[[], Any]]) -> Iterator[Any]:
        """The results in the order of `work`, read back one at a time."""
        paths = {name: self.path(name) for name in work}
        todo = [name for name, path in paths.items() if not path.exists()]
        if todo:
            with joblib.parallel_config("loky", inner_max_num_threads=1):
                pool = joblib.Parallel(min(self._workers, len(todo)), return_as="generator")
                finished = pool(joblib.delayed(_do)(work[name], paths[name]) for name in todo)
                for _ in self._progress(finished, description, len(todo)):
                    pass
        return (json.loads(path.read_bytes()) for path in paths.values())


def _do(unit: Callable[[], Any], path: Path) -> None:
    write_json(path, unit())
