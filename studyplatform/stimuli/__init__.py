"""Stimulus sets, and the media in them."""
