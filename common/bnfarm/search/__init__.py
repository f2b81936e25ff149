"""Searches that ask for chromosomes to be evaluated and are told the results."""
