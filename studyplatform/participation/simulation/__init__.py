"""Simulated participants, who take the study through its real pages and are marked as simulated."""
