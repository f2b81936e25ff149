"""Questions that are answered at once, in the calling process, and so are not jobs."""
