"""Train agents with Stable-Baselines3."""
