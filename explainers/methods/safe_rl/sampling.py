"""States to explain, from episodes that the agent plays by itself."""

from dataclasses import dataclass

import numpy as np

from explainers.agents.convolutional import PixelAgent
from explainers.core.units import Progress
from explainers.methods.safe_rl.dataset import States, new_states
from explainers.methods.safe_rl.realism import MIN_REAL_STATES
from explainers.tasks.pixels.task import Frames, PixelTask

PER_EPISODE_ON_A_ROAD, PER_EPISODE_IN_A_GAME = 4, 20  # Neighbouring states are much alike.
MAX_OTHER_PIXELS = 2**27


@dataclass(frozen=True)
class Sample:
    states: States
    others: list[States]
    """The rest of the same episodes' states."""

    def real_frames(self) -> Frames:
        """The states themselves, made up to the number that realism needs."""
        missing = MIN_REAL_STATES - len(self.states)
        if missing <= 0:
            return self.states.frames
        return np.concatenate([self.states.frames, States.joined(self.others).frames[:missing]])


def sample_states(
    task: PixelTask, agent: PixelAgent, count: int, first_seed: int, progress: Progress
) -> Sample:
    """A larger count gives the same states and more."""
    per_episode = PER_EPISODE_ON_A_ROAD if task.road else PER_EPISODE_IN_A_GAME
    episodes = new_states(task, agent, first_seed, exploration=0.0)
    chosen, others = list[States](), list[States]()

    def play_another() -> None:
        episode, states = next(episodes)
        order = np.random.default_rng(episode.seed).permutation(len(states))
        taken = min(per_episode, count - sum(map(len, chosen)))
        chosen.append(states[order[:taken]])
        room = MAX_OTHER_PIXELS // states.frames[0].size + MIN_REAL_STATES - sum(map(len, others))
        if len(rest := order[taken:][: min(room, 100)]):
            others.append(states[rest])

    have = 0
    for needed in progress(range(1, count + 1), "Playing", count):
        if have < needed:
            play_another()
            have += len(chosen[-1])
    while count + sum(map(len, others)) < MIN_REAL_STATES:
        play_another()
    return Sample(States.joined(chosen), others)
