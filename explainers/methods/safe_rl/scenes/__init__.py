"""Counterfactuals made in the simulator: a car added, moved or removed, and the frames redrawn."""
