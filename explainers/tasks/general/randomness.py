"""Find an environment's random generators, wherever it keeps them, and seed them afresh."""

import pickle
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.spaces import Space

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
MAX_DEPTH = 3  # Below the environment and each of its wrappers.


def reseed(env: Any, seed: int, *, shared_too: bool) -> None:
    """In place, since an environment may hold its generator under several names.

    `shared_too` is for one that draws from `numpy.random` or `random` themselves.
    """
    rng = np.random.default_rng([seed, 1])
    for generator in _generators(env, MAX_DEPTH, set()):
        fresh = int(rng.integers(2**32))
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(fresh).state
        else:
            generator.seed(fresh)
    if shared_too:
        np.random.seed(rng.integers(2**32))
        random.seed(int(rng.integers(2**32)))


def shared_state() -> bytes:
    return pickle.dumps((np.random.get_state(), random.getstate()))


def _generators(holder: Any, depth: int, seen: set[int]) -> Iterator[Any]:
    if id(holder) in seen or isinstance(holder, Space | type):  # Copies share their spaces.
        return
    seen.add(id(holder))
    if isinstance(holder, GENERATORS):
        yield holder
    elif depth:
        parts = dict(enumerate(holder)) if isinstance(holder, list | tuple) else holder
        for name, part in (parts if isinstance(parts, dict) else _fields(holder)).items():
            yield from _generators(part, depth if name == "env" else depth - 1, seen)


def _fields(holder: Any) -> dict[str, Any]:
    return {} if type(holder) is type(np) else getattr(holder, "__dict__", {})  # Not modules.
