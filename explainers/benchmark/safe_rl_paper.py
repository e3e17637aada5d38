"""The validities, in percent, of Table I in Samadi et al., arXiv 2404.18326."""

TASKS = ("highway", "roundabout", "pong", "space-invaders", "ms-pacman")
# In the order of TASKS. None where the method did not converge.
_ROWS: dict[tuple[str, str], tuple[float | None, ...]] = {
    ("dqn", "olson"): (99.82, None, 91.81, 100, 100),
    ("dqn", "huber"): (73.88, 81.65, 66.25, 29.60, 37.01),
    ("dqn", "safe-rl"): (100, 100, 94.27, 45.97, 41.63),
    ("ppo", "olson"): (80.59, None, 71.28, 100, 100),
    ("ppo", "huber"): (75.19, 73.14, 85.04, 35.43, 41.00),
    ("ppo", "safe-rl"): (99.97, 99.93, 99.61, 56.82, 43.31),
    ("a2c", "olson"): (88.38, None, 95.64, 70.62, 75.72),
    ("a2c", "huber"): (78.05, 28.08, 67.87, 34.27, 24.61),
    ("a2c", "safe-rl"): (98.97, 60.00, 100, 48.42, 39.01),
}
VALIDITY = {
    (task, algorithm, method): validity
    for (algorithm, method), row in _ROWS.items()
    for task, validity in zip(TASKS, row, strict=True)
}
