"""Cameras: each plays actions in one kind of task, and gives `Footage` of them."""
