"""The one runner of every method, with its checks and its record."""
