"""What `train` can train. Each module has `HELP`, `SETTINGS`, `TrainingInputs` and `run`."""
