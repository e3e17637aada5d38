"""Where release 0.1.0 told people to list a road of their own."""

from explainers.tasks.pixels.layouts import LAYOUTS

__all__ = ["LAYOUTS"]
