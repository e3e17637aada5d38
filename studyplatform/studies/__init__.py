"""Authoring: a study's draft, its item types, its frozen versions and its YAML form."""
