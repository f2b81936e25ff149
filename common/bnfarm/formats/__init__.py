"""Files of networks and of cases. Nothing here imports Numba."""
