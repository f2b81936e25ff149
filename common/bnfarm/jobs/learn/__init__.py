"""The job that learns a network from a table."""
