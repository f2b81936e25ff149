"""The job that compares explanation searches over many runs."""
