"""What all jobs have in common, and a package for each kind."""
