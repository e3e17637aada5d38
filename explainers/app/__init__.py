"""The Django app through which the platform runs the explainers: their commands, and the demo."""
