"""From a task, an agent and methods to a study's whole draft. `building.py` has the course.

The web process imports `page.py`, `form.py`, `options.py` and `job.py`, which load no simulator.
"""
