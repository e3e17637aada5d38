"""Find the failures to explain: all of them, or balanced groups for a study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from explainers.agents.interface import Agent
from explainers.core.errors import ExplainerError
from explainers.core.run import Run
from explainers.core.selection import Candidate, Groups, Pool, named
from explainers.methods.acter.candidates import as_candidate, in_words, is_plain_to_see
from explainers.methods.acter.failures import Failure, find_failure
from explainers.methods.acter.settings import ActerSettings
from explainers.tasks.general.snapshots import is_replayed
from explainers.tasks.protocol import Task

MIN_EPISODES_PER_UNIT, MAX_PLAYING_UNITS = 10, 40
# By whether the search hands back, which is for tasks that are far slower to play.
EPISODES_PER_BATCH = {False: 100, True: 5}
HOPELESS_AFTER_EPISODES = {False: 5_000, True: 600}
CANDIDATES_PER_PLACE = {False: 10, True: 3}
"""With so many, it stops looking for a test that defeats the blind solvers."""
REPLAYED_CANDIDATES_PER_PLACE = 1.25  # Where each branch is played from the seed, they are dear.


def find_failures(
    task: Task, agent: Agent, settings: ActerSettings, run: Run
) -> tuple[dict[str, Failure], int]:
    """The failures by their names as scenarios, and the number of episodes that were played."""
    play, seeds = partial(_play, task, agent, settings), settings.seeds
    groups = Groups(settings.groups, settings.horizon, len(task.actions.all or ()))
    is_fit, unused = partial(is_plain_to_see, task), Counter[str]()
    if settings.plays_until_enough:
        pool = Pool(groups, is_fit)
        played = _fill(pool, unused, play, _plenty(task, settings), settings, run)
        found, chosen = pool.candidates, pool.select()
    else:
        size = max(MIN_EPISODES_PER_UNIT, len(seeds) // MAX_PLAYING_UNITS)
        results = run.map("Playing", play, _batches(seeds, size))
        found, played = [one for some in results for one in _sorted_out(some, unused)], len(seeds)
        if not settings.groups:
            return {f"episode-{one.episode_seed}": one for one in found}, played  # type: ignore[misc]
        chosen = groups.select(found, is_fit)
    if chosen is None:
        few = groups.too_few(f"In {played:,} episodes, {len(found)} failures make a fair question")
        never = "" if found or unused else f"The agent never failed ({task.rule.name})."
        raise ExplainerError(f"{few} {never or in_words(unused)}".strip())
    run.notes += [in_words(unused)] * bool(unused)
    run.warnings += groups.audit(chosen)
    return {name: candidate.subject for name, candidate in named(chosen).items()}, played


def _plenty(task: Task, settings: ActerSettings) -> float:
    is_dear = settings.hands_back and is_replayed(task)
    return REPLAYED_CANDIDATES_PER_PLACE if is_dear else CANDIDATES_PER_PLACE[settings.hands_back]


def _fill(
    pool: Pool, unused: Counter[str], play: Any, plenty: float, settings: ActerSettings, run: Run
) -> int:
    """Play until the pool will do. The number of episodes is the same for any number of workers."""
    is_slow, played = settings.hands_back, 0
    batches = _batches(settings.seeds, EPISODES_PER_BATCH[is_slow])

    def will_do() -> bool:
        has_plenty = len(pool.candidates) >= plenty * pool.places
        return pool.is_full and (has_plenty or pool.is_sound)

    def each_place_filled() -> Iterator[int]:
        nonlocal played
        for batch, results in zip(batches, run.units.stream("Playing", play, batches), strict=True):
            played, before = played + len(batch), pool.filled
            pool.add(found := _sorted_out(results, unused))
            yield from range(before, pool.filled)
            is_hopeless = played >= HOPELESS_AFTER_EPISODES[is_slow] and not pool.filled
            if is_hopeless or (found and will_do()):
                return

    for _ in run.progress(each_place_filled(), "Playing to find scenarios", pool.places):
        pass
    return played


def _sorted_out(results: Sequence[Any], unused: Counter[str]) -> list[Any]:
    """The results that are of use. Each of the others is a reason, which is counted."""
    unused.update(one for one in results if isinstance(one, str))
    return [one for one in results if not isinstance(one, str)]


def _batches(seeds: range, size: int) -> list[range]:
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]


def _play(
    task: Task, agent: Agent, settings: ActerSettings, seeds: Sequence[int]
) -> Sequence[Failure | Candidate | str]:
    """These episodes' failures; or, for a study, each as a candidate or the reason against it."""
    failures = filter(None, (find_failure(task, agent, seed, settings.horizon) for seed in seeds))
    if not settings.groups:
        return list(failures)
    return [as_candidate(task, agent, failure, settings) for failure in failures]
