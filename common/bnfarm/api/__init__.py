"""The public functions. Each takes its command's options as keywords."""
