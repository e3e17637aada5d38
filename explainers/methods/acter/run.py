"""From an agent to `explanations.jsonl` and a stimulus set, in one folder."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from explainers.agents.interface import Agent
from explainers.core.errors import ExplainerError
from explainers.core.files import as_json, replacing
from explainers.core.provenance import RECORD, claim_folder, release_folder
from explainers.core.stimulus_set import write_manifest
from explainers.core.units import Progress, Units, silent
from explainers.methods.acter.explanation import Explanation
from explainers.methods.acter.failures import Failure, find_failure
from explainers.methods.acter.search import check_settings, explain_failure
from explainers.methods.acter.selection import (
    Candidate,
    Pool,
    as_candidate,
    check_can_balance,
    select_balanced,
)
from explainers.methods.acter.settings import ActerSettings
from explainers.rendering.lettering import ENGLISH, Lettering
from explainers.rendering.replays.media import check_can_render, is_plain_to_see, render_scenario
from explainers.tasks.protocol import Task

EXPLANATIONS, STIMULI, UNITS = "explanations.jsonl", "stimuli", ".units"
MIN_EPISODES_PER_UNIT, MAX_PLAYING_UNITS = 10, 40
EPISODES_PER_BATCH, BATCHES_PER_WORKER = 100, 2
HOPELESS_AFTER_EPISODES = 5_000


@dataclass(frozen=True)
class Summary:
    episodes: int
    failures: int
    explained: int
    scenarios: int


@dataclass(frozen=True)
class ActerRun:
    task: Task
    agent: Agent
    settings: ActerSettings
    episodes: range | Mapping[str, int]
    """Episode seeds to play, or the seed of each scenario by its name."""
    select: Mapping[str, int] = field(default_factory=dict)
    """If given, only balanced groups of these names and sizes are explained and rendered."""
    lettering: Lettering = ENGLISH
    until_enough: bool = False
    """Play only as many of the episodes as it takes to fill the groups of `select`."""

    def write(
        self,
        out: Path,
        *,
        render: bool = True,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Summary:
        """Run again with the same settings, an interrupted run carries on where it was."""
        self._check(render)
        record = self._record()
        claim_folder(out, record, outputs=(EXPLANATIONS, STIMULI))
        units = Units(out / UNITS, workers, progress)
        try:
            if self.until_enough:
                failures, played = self._enough_failures(out / UNITS, workers, progress)
            else:
                failures, played = self._failures(units), len(self.episodes)
        except ExplainerError:
            units.clear()
            release_folder(out)
            raise
        if not failures:
            release_folder(out)
        work = {f"search-{name}": partial(self._explain, one) for name, one in failures.items()}
        fixed_seeds = _write_lines(out / EXPLANATIONS, units.run("Searching", work))
        shown = [
            name for name, one in failures.items() if render and one.episode_seed in fixed_seeds
        ]
        if shown:
            self._write_stimuli(out.resolve() / STIMULI, units, shown, record)
        units.clear()
        return Summary(played, len(failures), len(fixed_seeds), len(shown))

    def is_finished_in(self, out: Path) -> bool:
        was_claimed = (out / RECORD).exists()
        claim_folder(out, self._record(), outputs=(EXPLANATIONS, STIMULI))
        return was_claimed and (out / EXPLANATIONS).exists() and not (out / UNITS).exists()

    def _check(self, render: bool) -> None:
        check_settings(self.task, self.agent, self.settings)
        if self.select and (self.settings.lock or self.settings.forbid):
            raise ExplainerError(
                "Participants may change any step to any action, so training and test scenarios "
                "cannot be chosen with steps locked or actions forbidden."
            )
        if self.select:
            check_can_balance(self.select, self.settings.horizon, self.task.actions.all)
        if render or self.select:
            check_can_render(self.task, self.settings.horizon, self.lettering)

    def _record(self) -> dict[str, Any]:
        seeds = self.episodes
        return provenance(
            self.task,
            self.agent,
            method="acter",
            settings=self.settings.model_dump(),
            episodes=(
                {"first_seed": seeds.start, "count": len(seeds)}
                if isinstance(seeds, range)
                else {"seeds": dict(seeds)}
            ),
            select=dict(self.select),
            **{"until_enough": True} if self.until_enough else {},
            **self.lettering.record(),
        )

    def _failures(self, units: Units) -> dict[str, Failure]:
        """By the name that each will have as a scenario."""
        if not isinstance(self.episodes, range):
            return {name: self._expect_failure(seed) for name, seed in self.episodes.items()}
        size = max(MIN_EPISODES_PER_UNIT, len(self.episodes) // MAX_PLAYING_UNITS)
        work = {
            f"play-{start}": partial(self._play, self.episodes[start : start + size])
            for start in range(0, len(self.episodes), size)
        }
        rows = (row for rows in units.run("Playing", work) for row in rows)
        if not self.select:
            return {f"episode-{r['episode_seed']}": Failure.from_json(self.task, r) for r in rows}
        candidates = [Candidate.from_json(self.task, row) for row in rows]
        return _named(select_balanced(candidates, self.select, partial(is_plain_to_see, self.task)))

    def _enough_failures(
        self, folder: Path, workers: int | None, progress: Progress
    ) -> tuple[dict[str, Failure], int]:
        """With the number of episodes that it took, which is the same for any `workers`."""
        pool, played = Pool(self.select, partial(is_plain_to_see, self.task)), 0

        def each_place_filled() -> Iterator[int]:
            nonlocal played
            for count, rows in self._batches(folder, workers or joblib.cpu_count()):
                played, before = played + count, pool.filled
                pool.add([Candidate.from_json(self.task, row) for row in rows])
                yield from range(before, pool.filled)
                if pool.is_full or (played >= HOPELESS_AFTER_EPISODES and not pool.filled):
                    return

        for _ in progress(each_place_filled(), "Playing to find scenarios", pool.places):
            pass
        return _named(pool.select()), played

    def _batches(self, folder: Path, workers: int) -> Iterator[tuple[int, list[dict[str, Any]]]]:
        assert isinstance(self.episodes, range)
        starts = range(0, len(self.episodes), EPISODES_PER_BATCH)
        units, at_once = Units(folder, workers, silent), workers * BATCHES_PER_WORKER
        for first in range(0, len(starts), at_once):
            seeds = [self.episodes[at:][:EPISODES_PER_BATCH] for at in starts[first:][:at_once]]
            work = {f"batch-{own.start}": partial(self._play, own) for own in seeds}
            yield from zip(map(len, seeds), units.run("Playing", work), strict=True)

    def _write_stimuli(
        self, folder: Path, units: Units, names: list[str], record: dict[str, Any]
    ) -> None:
        work = {
            f"render-{name}": partial(self._render, units.path(f"search-{name}"), name, folder)
            for name in names
        }
        entries = list(units.run("Verifying and rendering", work))
        write_manifest(folder, f"ACTER explanations of {record['agent']['name']}", record, entries)

    def _expect_failure(self, seed: int) -> Failure:
        failure = find_failure(self.task, self.agent, seed, self.settings.horizon)
        if failure is None:
            raise ExplainerError(f"Episode {seed} was chosen for its failure, but it has none.")
        return failure

    def _play(self, seeds: Sequence[int]) -> list[dict[str, Any]]:
        found = (find_failure(self.task, self.agent, seed, self.settings.horizon) for seed in seeds)
        rows: Iterator[Any] = filter(None, found)
        if self.select:
            rows = (as_candidate(self.task, failure, self.settings) for failure in rows)
        return [asdict(row) for row in rows if row]

    def _explain(self, failure: Failure) -> dict[str, Any]:
        return explain_failure(self.task, self.agent, failure, self.settings).to_json()

    def _render(self, searched: Path, name: str, folder: Path) -> dict[str, Any]:
        explanation = Explanation.from_json(json.loads(searched.read_bytes()))
        return render_scenario(self.task, explanation, name, folder, self.lettering)


def provenance(task: Task, agent: Agent, **details: Any) -> dict[str, Any]:
    identity = {"name": agent.name, "sha256": agent.digest()}
    return as_json({**details, "task": task.name, "env_kwargs": task.env_kwargs, "agent": identity})


def _named(groups: Mapping[str, Sequence[Candidate]]) -> dict[str, Failure]:
    return {
        f"{group}-{number:02}": candidate.failure
        for group, chosen in groups.items()
        for number, candidate in enumerate(chosen, start=1)
    }


def read_explanations(out: Path) -> Iterator[Explanation]:
    with (out / EXPLANATIONS).open(encoding="utf-8") as lines:
        yield from (Explanation.from_json(json.loads(line)) for line in lines)


def _write_lines(path: Path, lines: Iterator[dict[str, Any]]) -> set[int]:
    """The seeds of the failures that have a counterfactual."""
    fixed_seeds = set()
    with replacing(path) as partial_path, partial_path.open("w", encoding="utf-8") as file:
        for line in lines:
            file.write(json.dumps(line) + "\n")
            if line["counterfactuals"]:
                fixed_seeds.add(line["episode_seed"])
    return fixed_seeds
