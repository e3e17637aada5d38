"""ACTER: which other actions would have avoided a failure."""
