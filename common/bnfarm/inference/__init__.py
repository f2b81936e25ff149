"""Exact and sampled inference on a network."""
