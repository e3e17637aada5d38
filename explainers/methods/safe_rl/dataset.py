"""States, actions and saliency on disk. Frames are stored once each, without loss, and streamed."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explainers.agents.convolutional import PixelAgent, as_tensor
from explainers.core.errors import ExplainerError
from explainers.core.files import read_config, replacing, write_json
from explainers.core.units import Progress, silent
from explainers.methods.safe_rl.episodes import Episode, play_episode, stack_rows
from explainers.methods.safe_rl.saliency import saliency_cells
from explainers.tasks.pixels.task import Frames, PixelTask, Poses

FORMAT_VERSION = 1
DESCRIPTION, INDEX, FRAMES, POSES = "dataset.json", "states.npz", "frames.bin", "poses.bin"
LABELS = ("actions", "saliency", "episode_seeds", "steps")
FIRST_SEED = 3_000_000  # Far from the episodes that `explain` plays, and those that score agents.
EXPLORATION = 0.05
MAX_BARREN_EPISODES = 200

Split = Literal["training", "validation", "test"]
SPLITS = ("test", "validation", *["training"] * 8)
"""Episodes are dealt out in this order, so that no two splits share one."""


@dataclass(frozen=True)
class States:
    """Some states in memory."""

    frames: Frames
    """(states, 4, height, width)"""
    actions: NDArray[np.int64]
    saliency: NDArray[np.float32]
    """(states, 1, rows, columns), as coarse as the agent's last convolution."""
    episode_seeds: NDArray[np.int64]
    steps: NDArray[np.int64]
    poses: Poses | None
    """(states, 4, cars, 3), on a road."""

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: Any) -> "States":
        parts: Any = (None if part is None else part[rows] for part in vars(self).values())
        return States(*parts)

    @classmethod
    def joined(cls, parts: "list[States]") -> "States":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        whole: Any = (None if column[0] is None else np.concatenate(column) for column in columns)
        return cls(*whole)


def play_and_label(
    task: PixelTask, agent: PixelAgent, exploration: float, seed: int, opening: int = 0
) -> tuple[Episode, Any, Any]:
    """An episode, with the agent's action and its saliency in each of its states."""
    episode = play_episode(_env_of(task), agent, seed, exploration, opening)
    if not len(frames := episode.stacks()):
        return episode, None, None
    batches = np.array_split(frames, len(frames) // 32 + 1)
    cells = [saliency_cells(agent, as_tensor(batch, agent.device)).cpu() for batch in batches]
    return episode, agent.actions(frames), np.concatenate(cells)


@lru_cache(maxsize=1)
def _env_of(task: PixelTask) -> Any:
    return task.make_env()


def new_states(played: Iterable[tuple[Episode, Any, Any]]) -> Iterator[tuple[Episode, States]]:
    """Episode after episode, each with those of its states that no earlier one had."""
    seen, barren = set(), 0
    for episode, actions, saliency in played:
        frames, steps, rows = episode.stacks(), np.array(episode.steps, dtype=np.int64), []
        for row, stack in enumerate(frames):
            if (digest := hashlib.blake2b(stack.data, digest_size=12).digest()) not in seen:
                seen.add(digest)
                rows.append(row)
        if rows:
            poses = None if episode.poses is None else episode.poses[stack_rows(steps)]
            seeds = np.full(len(steps), episode.seed)
            yield episode, States(frames, actions, saliency, seeds, steps, poses)[rows]
        if (barren := 0 if rows else barren + 1) == MAX_BARREN_EPISODES:
            break
    raise ExplainerError(
        f"{MAX_BARREN_EPISODES} episodes in a row gave no new state of four frames. The agent "
        "fails at once, or every episode is the same."
    )


class Dataset:
    def __init__(self, folder: Path) -> None:
        self.about = read_config(folder / DESCRIPTION)
        try:
            with np.load(folder / INDEX) as index:
                self._index = dict(index)
            count, cars = self.about["frames"], self.about["cars"]
            shape = (count, *self.about["size"])
            self._frames = np.memmap(folder / FRAMES, np.uint8, "c", shape=shape)
            self._poses = (
                np.memmap(folder / POSES, "<f8", "r", shape=(count, cars, 3)) if cars else None
            )
        except Exception as error:  # numpy and zipfile each fail in their own ways.
            raise ExplainerError(f"The dataset {folder} is damaged. Delete it: {error}") from error

    @property
    def actions(self) -> NDArray[np.int64]:
        return self._index["actions"]

    def arrays(self) -> tuple[Frames, NDArray[np.int64], NDArray[np.float32]]:
        """Each frame once, mapped from disk; each state's newest frame; and its saliency."""
        return self._frames, self._index["newest"], self._index["saliency"]

    def rows(self, split: Split) -> NDArray[np.int64]:
        return np.flatnonzero(np.take(SPLITS, self._index["episodes"] % len(SPLITS)) == split)

    def __getitem__(self, rows: NDArray[np.int64]) -> States:
        index, stacks = self._index, stack_rows(self._index["newest"][rows])
        labels = {name: index[name][rows] for name in LABELS}
        poses = None if self._poses is None else np.asarray(self._poses[stacks])
        return States(np.asarray(self._frames[stacks]), poses=poses, **labels)

    def sample(self, split: Split, count: int) -> States:
        """The same each time."""
        return self[np.sort(np.random.default_rng(0).permutation(self.rows(split))[:count])]


def collect(
    task: PixelTask, agent: PixelAgent, states: int, folder: Path, progress: Progress = silent
) -> Dataset:
    """At least `states` distinct states, and some in every split. A finished dataset is reused."""
    record = {"format_version": FORMAT_VERSION, "task": task.name, "env_config": task.env_config}
    record |= {"agent": agent.digest(), "states_asked": states}
    if not (folder / DESCRIPTION).exists():
        write_json(folder / DESCRIPTION, record | _write(task, agent, states, folder, progress))
    dataset = Dataset(folder)
    if differing := [name for name in record if dataset.about.get(name) != record[name]]:
        raise ExplainerError(
            f"The dataset {folder} has another {differing[0]}. Choose another folder."
        )
    return dataset


def _write(
    task: PixelTask, agent: PixelAgent, states: int, folder: Path, progress: Progress
) -> dict[str, Any]:
    columns, frames, total = list[dict[str, Any]](), 0, 0
    ticks = iter(progress(range(states), "Collecting states", states))
    with ExitStack() as stack:
        paths = [stack.enter_context(replacing(folder / name)) for name in (FRAMES, POSES, INDEX)]
        frame_file, pose_file, index_file = (stack.enter_context(p.open("wb")) for p in paths)
        played = map(partial(play_and_label, task, agent, EXPLORATION), itertools.count(FIRST_SEED))
        for number, (episode, own) in enumerate(new_states(played)):
            frame_file.write(episode.frames.tobytes())
            pose_file.write(b"" if episode.poses is None else episode.poses.astype("<f8").tobytes())
            places = {"newest": frames + own.steps, "episodes": np.full(len(own), number)}
            columns.append(places | {name: getattr(own, name) for name in LABELS})
            frames, total = frames + len(episode.frames), total + len(own)
            for _ in range(len(own)):
                next(ticks, None)
            if total >= states and number >= SPLITS.index("training"):
                break
        index: Any = {name: np.concatenate([c[name] for c in columns]) for name in columns[0]}
        np.savez(index_file, **index)
    next(ticks, None)
    return {
        "size": list(task.size),
        "frames": frames,
        "states": total,
        "cars": 0 if episode.poses is None else episode.poses.shape[1],
        "episode_seeds": [FIRST_SEED, episode.seed],
    }
