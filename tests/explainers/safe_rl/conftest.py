import importlib.util
import os
from functools import cache

import numpy as np
import pytest
import torch

from explainers.agents.convolutional import Architecture, PixelAgent, Trunk, as_tensor
from explainers.agents.pairing import prepare_pixels
from explainers.agents.training.pixel_recipes import NETWORKS
from explainers.core.units import Units
from explainers.methods.safe_rl.episodes import play_episode
from explainers.methods.safe_rl.sampling import sample_states
from explainers.methods.safe_rl.wanted import usual_actions, wanted_for
from explainers.tasks.pixels import make_pixel_task

GAMES = ("pong", "space-invaders", "ms-pacman")
SHORT_GAME = {"max_num_frames_per_episode": 520}


@pytest.fixture(scope="session")
def shipped():
    """The highway as pixels, and the shipped agent."""
    return prepare_pixels(None, "highway-pixels-dqn", device="cpu")


@pytest.fixture(scope="session")
def sample(tmp_path_factory, shipped):
    return sample_states(*shipped, 40, 500, Units(tmp_path_factory.mktemp("units"), 1))


@pytest.fixture(scope="session")
def wanted(shipped, sample):
    return wanted_for(usual_actions(*shipped), sample.states)


@pytest.fixture(scope="session")
def short_task():
    """By name, with episodes that end soon."""

    @cache
    def short_task(name):
        if name in GAMES and not importlib.util.find_spec("ale_py"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("the atari extra is missing")
        return make_pixel_task(name, SHORT_GAME if name in GAMES else {})

    return short_task


@pytest.fixture(scope="session")
def restless_agent():
    """Untrained, but centred on the task's frames so that it takes several actions."""

    @cache
    def restless_agent(task):
        torch.manual_seed(0)
        layers = NETWORKS["small"] | {"hidden": ()}
        shape = Architecture(size=task.size, outputs=len(task.action_of), **layers)
        trunk, head = Trunk(shape), torch.nn.Linear(shape.features, shape.outputs)

        def agent():
            weights = trunk.state_dict(prefix="trunk.") | head.state_dict(prefix="head.0.")
            shares = dict.fromkeys((action.key for action in task.actions), 1 / len(task.actions))
            about = {"task": task.name, "test": {"action_shares": shares}}
            return PixelAgent("restless", shape, weights, about).for_task(task)

        env = task.make_env()
        frames = np.concatenate([play_episode(env, agent(), s, 1.0).stacks() for s in range(3)])
        with torch.no_grad():
            scores = head(trunk(as_tensor(frames)))
            head.weight /= scores.std(dim=0)[:, None]
            head.bias -= head(trunk(as_tensor(frames))).mean(dim=0)
        return agent()

    return restless_agent
