"""Counterfactual states: what the agent would have had to see to act otherwise."""
