"""Highway driving: highway-env's `highway-fast-v0`, and a compiled simulator of it."""
