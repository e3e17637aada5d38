"""Long work, cut into units that run side by side and are not done twice."""

import json
import os
import shutil
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import joblib

from explainers.core import cluster
from explainers.core.files import write_json

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Wraps an iterable, given a description and its length, and reports as it is consumed."""


def silent(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items


class Units:
    """Each unit's result is saved as JSON under its name, so an interrupted run resumes."""

    def __init__(self, folder: Path, workers: int | None, progress: Progress) -> None:
        self._folder = folder.resolve()  # A cluster's workers have another current folder.
        self._workers = workers or joblib.cpu_count()
        self._progress = progress

    def path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def run(self, description: str, work: Mapping[str, Callable[[], Any]]) -> Iterator[Any]:
        """The results in the order of `work`, read back one at a time."""
        paths = {name: self.path(name) for name in work}
        todo = {name: unit for name, unit in work.items() if not paths[name].exists()}
        if todo:
            with closing(self._finish(todo)) as finished:
                for _ in self._progress(finished, description, len(todo)):
                    pass
        return (json.loads(path.read_bytes()) for path in paths.values())

    def _finish(self, todo: Mapping[str, Callable[[], Any]]) -> Generator[None, None, None]:
        """Yields as each is saved."""
        if address := os.environ.get(cluster.VARIABLE):
            with closing(cluster.run_on_cluster(address, todo, self._folder)) as results:
                for name, result in results:
                    write_json(self.path(name), result)
                    yield
        else:
            with joblib.parallel_config("loky", inner_max_num_threads=1):
                pool = joblib.Parallel(min(self._workers, len(todo)), return_as="generator")
                yield from pool(joblib.delayed(_do)(todo[name], self.path(name)) for name in todo)


def _do(unit: Callable[[], Any], path: Path) -> None:
    write_json(path, unit())
