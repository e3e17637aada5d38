"""Long work, done outside the web process: queue, lease, progress, cancel and recovery."""
