"""What a stored agent offers, read from its `agent.json`. The web process imports this."""

from collections.abc import Mapping
from typing import Any


def abilities_of(description: Mapping[str, Any]) -> frozenset[str]:
    """Its `Agent.abilities`, and "pixels" if it sees a stack of frames."""
    if "architecture" in description:
        is_dqn = description.get("training", {}).get("algorithm") == "dqn"
        return frozenset({"pixels", "torch module", "values" if is_dqn else "probabilities"})
    return frozenset({"values"} if description.get("head") == "values" else ())
