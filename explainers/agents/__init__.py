"""Load, train, store and evaluate agents. `interface.Agent` is what they all are."""
