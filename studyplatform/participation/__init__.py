"""A participant's path: entry, assignment, pages, responses and events."""
