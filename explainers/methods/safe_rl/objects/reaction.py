"""A quick trial of whether an agent's decisions depend on the objects in its picture."""

import math

import numpy as np

from explainers.agents.convolutional import PixelAgent
from explainers.core.errors import ExplainerError
from explainers.methods.safe_rl.dataset import Dataset
from explainers.methods.safe_rl.objects.edits import edited, list_options
from explainers.methods.safe_rl.objects.finding import find_objects
from explainers.methods.safe_rl.objects.library import NothingMoves, build_library
from explainers.methods.safe_rl.objects.views import views_of
from explainers.methods.safe_rl.wanted import wanted_for
from explainers.tasks.pixels.task import STACK, PixelTask

STATES, MAX_PIXELS, OBJECTS, EDITS = 200, 2**25, 64, 32


class IgnoresItsPicture(ExplainerError):
    """Adding, moving and removing objects hardly ever changes what the agent does."""


def refuse_if_unmoved(
    task: PixelTask, agent: PixelAgent, dataset: Dataset, usual: list[int], least_share: float
) -> None:
    """Refuse unless one of some random edits gives the wanted action in this share of states."""
    states = dataset.sample("training", min(STATES, MAX_PIXELS // (STACK * math.prod(task.size))))
    views, wanted = views_of(task, states), wanted_for(usual, states)
    try:
        library = build_library(task, states, OBJECTS)
    except NothingMoves:
        return  # There is nothing to try, and a generator that draws freely needs no objects.
    rng, turned = np.random.default_rng(0), 0
    no_saliency = np.zeros((1, *task.size), dtype=np.float32)
    for row in rng.permutation(len(states)):
        found = find_objects(task, own := views[[row]], library.ground, library.game(task))
        allowed = np.flatnonzero(list_options(task, library, own, found, no_saliency).allowed)
        results = edited(library, own, found, rng.permutation(allowed)[None, :EDITS])[0]
        turned += wanted[row] in agent.actions(results)
        if turned >= least_share * len(states):
            return
    raise IgnoresItsPicture(
        f"The agent {agent.name} hardly reacts to what it sees. In each of {len(states)} states, "
        f"up to {EDITS} objects were added, moved or removed in turn, and in only {turned} did it "
        "then take the action that was asked for. A generator could show nothing real about it. "
        "Train the agent for longer, or give --min-reaction 0 to go on anyway."
    )
