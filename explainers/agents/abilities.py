"""What a stored agent offers, read from its `agent.json`. The web process imports this."""

from collections.abc import Mapping
from typing import Any


def abilities_of(description: Mapping[str, Any]) -> frozenset[str]:
    """Its `Agent.abilities`, and "pixels" if it sees a stack of frames."""
    head = description.get("head")
    if "architecture" in description:
        if algorithm := description.get("training", {}).get("algorithm"):
            head = "values" if algorithm == "dqn" else "policy"
        return abilities_of_head(head) | {"pixels", "torch module"}
    is_discrete = description.get("actions", {}).get("kind", "discrete") == "discrete"
    return abilities_of_head(head if is_discrete else None)


def abilities_of_head(head: str | None) -> frozenset[str]:
    """Those of a network with discrete actions, by what its outputs are."""
    return frozenset({"values": ["values"], "policy": ["probabilities"]}.get(head or "", []))
