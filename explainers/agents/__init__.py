"""Train, store, load and evaluate agents. An agent is a function from observation to action."""

from collections.abc import Callable
from typing import Any

Agent = Callable[[Any], Any]
