"""The exception with which every rule refuses."""


class Refusal(Exception):
    """Its message names the cause and what to do, and is shown to the researcher as it is."""
