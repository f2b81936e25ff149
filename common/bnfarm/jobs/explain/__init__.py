"""The job that finds the K most probable explanations."""
