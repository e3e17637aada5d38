"""Any Gymnasium environment as a task, with no adapter to write."""
