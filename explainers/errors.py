"""The one exception that the library raises for input it refuses."""


class ExplainerError(Exception):
    """Its message says what was wrong and what to do, and is fit to show to a user."""
