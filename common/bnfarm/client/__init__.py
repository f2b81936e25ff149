"""The calling side of a job: making it from what users pass, placing it, and following it."""
