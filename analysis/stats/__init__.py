"""Statistics on checked numbers. Nothing here reads or writes a file."""
