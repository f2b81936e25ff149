"""Specs, results, pure tasks and the loop that runs every job."""
