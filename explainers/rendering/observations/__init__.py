"""Counterfactual states for people. Every picture is made from the frames that the agent judged."""
