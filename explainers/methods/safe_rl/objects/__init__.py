"""SAFE-RL's default preset: a generator whose masks cover whole objects."""
