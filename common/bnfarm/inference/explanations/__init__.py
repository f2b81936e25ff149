"""The probability of a partial explanation, and proofs of the K most probable ones."""

DEFAULT_MEMORY = 1024
"""Megabytes of tables that one evaluator or one proof may hold."""
