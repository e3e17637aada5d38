"""Generators that may draw anything: SAFE-RL as published, and its two baselines."""
