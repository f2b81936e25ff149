"""Running the batches of a job on threads, on a pool or on Dask. The farm has its own scheduler."""
