"""Agents: train, store, load and evaluate them. An agent is any function from observation to action."""

from collections.abc import Callable
from typing import Any

Agent = Callable[[Any], int]
