"""Scores, K2, fitted tables and the fitness of a learned graph."""
