"""Rebuild the papers' tables."""
