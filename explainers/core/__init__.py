"""What every method shares: its interface, scenarios, the runner, words and the registry."""
