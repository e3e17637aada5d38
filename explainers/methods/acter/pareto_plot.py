"""A failure's counterfactuals and their properties, as the `front` that a gallery can draw."""

import math
from typing import Any

from explainers.methods.acter.explanation import Explanation

MAX_POINTS = 50


def front_of(explanation: Explanation, shown: int = 0) -> dict[str, Any]:
    """`shown` is the index of the counterfactual that the clips tell of."""
    options = explanation.counterfactuals[:MAX_POINTS]
    ends = {
        "proximity": (0, 1),
        "sparsity": (1, math.ceil(len(explanation.factual) / explanation.decision_steps)),
        "certainty": (1, 0),
        "recency": (0, 1),
    }
    if any(option.certainty == "deterministic" for option in options):
        del ends["certainty"]
    return {
        "axes": [
            {"name": name.capitalize(), "best": best, "worst": worst}
            for name, (best, worst) in ends.items()
        ],
        "points": [
            {
                "label": option.summary,
                "values": [getattr(option, name) for name in ends],
                "shown": option is explanation.counterfactuals[shown],
                "dominated": not option.on_front,
            }
            for option in options
        ],
    }
