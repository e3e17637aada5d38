"""Draws a `Replay`: branches of an episode side by side, each with its timeline."""
