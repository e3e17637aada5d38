"""The figures of Tables 3 and 4 in Gajcin and Dusparic, arXiv 2402.06503."""

METHODS = ("highlights", "certain", "uncertain", "local_min", "local_max", "acter")
EPISODES = {"highway": 1000, "farm": 2000}
AGENTS = {"highway": "highway-dqn", "farm": "farm-dqn"}

# In the order of METHODS. Two misprints are corrected: the farm's recency is printed as 35, and
# its certainty as 0.0 where the plant always survives.
_ROWS: dict[str, dict[str, tuple[float | None, ...]]] = {
    "highway": {
        "solved": (0.23, 0.15, 0.53, 0.20, 0.44, 0.89),
        "validity": (1, 1, 1, 1, 1, 1),
        "proximity": (0.20, 0.20, 0.20, 0.20, 0.20, 0.30),
        "sparsity": (0.20, 0.20, 0.20, 0.20, 0.20, 0.30),
        "certainty": (0.66, 0.62, 0.75, 0.61, 0.76, 0.85),
        "recency": (0.18, 0.09, 0.25, 0.12, 0.31, 0.25),
        "coverage": (1.30, 1.72, 1.46, 1.53, 1.23, 2.36),
        "action_diversity": (0.10, 0.15, 0.13, 0.14, 0.09, 0.37),
        "property_diversity": (0.06, 0.08, 0.04, 0.13, 0.08, 0.19),
    },
    "farm": {
        "solved": (0.92, 0.90, 0, 0, 0.21, 1),
        "validity": (1, 1, None, None, 1, 1),
        "proximity": (0.10, 0.10, None, None, 0.10, 0.14),
        "sparsity": (0.10, 0.10, None, None, 0.10, 0.42),
        "certainty": (1, 1, None, None, 1, 1),
        "recency": (0.07, 0.04, None, None, 0.03, 0.35),
        "coverage": (1, 1, 0, 0, 1, 2.04),
        "action_diversity": (0, 0, 0, 0, 0, 0.09),
        "property_diversity": (0, 0, 0, 0, 0, 0.01),
    },
}


def paper_figure(task: str, metric: str, method: str) -> float | None:
    row = _ROWS[task].get(metric)
    return row[METHODS.index(method)] if row and method in METHODS else None
