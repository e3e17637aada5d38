"""Keeps an import path of release 0.1.0 working. The code is in `methods.safe_rl`."""
