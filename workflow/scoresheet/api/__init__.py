"""The ways in: the `scoresheet` command, and `score`, `compare` and `evaluate` for Python."""
