class AnalysisError(Exception):
    """A refusal. Its message names the cause and the fix, and can be shown to a user as it is."""
