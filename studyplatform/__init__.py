"""The Django project: author a study, run it, export its data."""
