"""Data shipped with the platform: study definitions and small trained agents."""
