"""From an agent to `explanations.jsonl` and a stimulus set, in one folder."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from explainers.agents.network import QAgent
from explainers.errors import ExplainerError
from explainers.files import read_config, replacing, write_json
from explainers.rendering.footage import film
from explainers.rendering.scenario import render_scenario
from explainers.sequences.acter import Explanation, explain_failure
from explainers.sequences.failures import find_failure
from explainers.sequences.selection import Candidate, as_candidate, select_balanced
from explainers.sequences.settings import ActerSettings
from explainers.tasks.protocol import Task
from explainers.units import Progress, Units, silent

STIMULUS_FORMAT_VERSION = 1
EXPLANATIONS, STIMULI, RECORD, UNITS = "explanations.jsonl", "stimuli", "run.json", ".units"
EPISODES_PER_SEARCH_UNIT = 20
EPISODES_PER_SCREENING_UNIT = 500
LIBRARIES = ("xrl-study-platform", "highway-env", "gymnasium", "pymoo", "numpy")


@dataclass(frozen=True)
class Summary:
    episodes: int
    failures: int
    explained: int
    scenarios: int


@dataclass(frozen=True)
class ActerRun:
    task: Task
    agent: QAgent
    settings: ActerSettings
    episodes: range | Mapping[str, int]
    """Episode seeds to play, or the seed of each scenario by its name."""
    select: Mapping[str, int] = field(default_factory=dict)
    """If given, only balanced groups of these names and sizes are explained and rendered."""

    def write(
        self,
        out: Path,
        *,
        render: bool = True,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Summary:
        self._claim(out)
        units = Units(out / UNITS, workers, progress)
        named = self._named_seeds(units)
        seeds = (
            self.episodes if isinstance(self.episodes, range) and not named else [*named.values()]
        )
        lines = _by_chunk(units, "Searching", self._explain, seeds, EPISODES_PER_SEARCH_UNIT)
        failures, explained = _write_lines(out / EXPLANATIONS, lines)
        if missing := [seed for seed in named.values() if seed not in explained]:
            raise ExplainerError(f"These episodes give no failure that can be fixed: {missing}.")
        scenarios = named or {f"episode-{seed}": seed for seed in explained}
        if render and scenarios:
            self._write_stimuli(out, units, scenarios)
        shutil.rmtree(out / UNITS, ignore_errors=True)
        return Summary(len(self.episodes), failures, len(explained), len(scenarios) * render)

    def record(self) -> dict[str, Any]:
        """Everything that decides the result."""
        episodes = self.episodes
        record = {
            "method": "acter",
            "task": self.task.name,
            "env_id": self.task.env_id,
            "env_config": self.task.env_config,
            "engine": self.task.engine,
            "agent": {"name": self.agent.name, "sha256": self.agent.digest()},
            "settings": self.settings.model_dump(),
            "episodes": (
                {"first_seed": episodes.start, "count": len(episodes)}
                if isinstance(episodes, range)
                else {"seeds": dict(episodes)}
            ),
            "select": dict(self.select),
            "versions": {name: version(name) for name in LIBRARIES},
        }
        return json.loads(json.dumps(record))

    def _claim(self, out: Path) -> None:
        record = self.record()
        if (out / RECORD).exists():
            before = read_config(out / RECORD)
            if differing := [name for name in record if before.get(name) != record[name]]:
                raise ExplainerError(
                    f"{out} holds a run with other {' and '.join(differing)}. "
                    "Choose another folder, or delete that one."
                )
        elif any((out / name).exists() for name in (EXPLANATIONS, STIMULI)):
            raise ExplainerError(f"{out} already holds explanations. Choose another folder.")
        write_json(out / RECORD, record)

    def _named_seeds(self, units: Units) -> Mapping[str, int]:
        if not isinstance(self.episodes, range):
            return self.episodes
        if not self.select:
            return {}
        rows = _by_chunk(
            units, "Screening", self._screen, self.episodes, EPISODES_PER_SCREENING_UNIT
        )
        candidates = [Candidate.from_json(row) for row in rows]
        groups = select_balanced(candidates, self.select, self._is_plain_to_see)
        return {
            f"{group}-{number:02}": candidate.episode_seed
            for group, candidates in groups.items()
            for number, candidate in enumerate(candidates, start=1)
        }

    def _write_stimuli(self, out: Path, units: Units, scenarios: Mapping[str, int]) -> None:
        with (out / EXPLANATIONS).open(encoding="utf-8") as lines:
            by_seed = {line["episode_seed"]: line for line in map(json.loads, lines)}
        work = {
            f"rendering-{name}": partial(self._render, by_seed[seed], name, out / STIMULI)
            for name, seed in scenarios.items()
        }
        manifest = {
            "format_version": STIMULUS_FORMAT_VERSION,
            "title": f"ACTER explanations of {self.agent.name}",
            "provenance": self.record(),
            "scenarios": list(units.run("Verifying and rendering", work)),
        }
        write_json(out / STIMULI / "manifest.json", manifest)

    def _screen(self, seed: int) -> dict[str, Any] | None:
        failure = find_failure(self.task, self.agent, seed, self.settings.horizon)
        candidate = failure and as_candidate(self.task, failure, self.settings)
        return asdict(candidate) if candidate else None

    def _is_plain_to_see(self, candidate: Candidate) -> bool:
        failure = find_failure(self.task, self.agent, candidate.episode_seed, self.settings.horizon)
        assert failure is not None
        [footage] = film(self.task, failure.episode_seed, failure.prefix, [failure.factual])
        return footage.is_plain_to_see(since=candidate.key.step)

    def _explain(self, seed: int) -> dict[str, Any] | None:
        failure = find_failure(self.task, self.agent, seed, self.settings.horizon)
        if failure is None:
            return None
        return explain_failure(self.task, self.agent, failure, self.settings).to_json()

    def _render(self, line: dict[str, Any], name: str, folder: Path) -> dict[str, Any]:
        return render_scenario(self.task, Explanation.from_json(line), name, folder)


def _by_chunk(
    units: Units, stage: str, work: Callable[[int], Any], seeds: Sequence[int], size: int
) -> Iterator[Any]:
    """`work` for each seed, leaving out those that give nothing."""
    chunks = {
        f"{stage.lower()}-{start}": partial(_each, work, seeds[start : start + size])
        for start in range(0, len(seeds), size)
    }
    return (row for rows in units.run(stage, chunks) for row in rows)


def _each(work: Callable[[int], Any], seeds: Sequence[int]) -> list[Any]:
    return [row for row in map(work, seeds) if row is not None]


def _write_lines(path: Path, lines: Iterator[dict[str, Any]]) -> tuple[int, list[int]]:
    """The number of failures, and the seeds of those that have a counterfactual."""
    count, explained = 0, []
    with replacing(path) as partial_path, partial_path.open("w", encoding="utf-8") as file:
        for line in lines:
            file.write(json.dumps(line) + "\n")
            count += 1
            if line["counterfactuals"]:
                explained.append(line["episode_seed"])
    return count, explained
