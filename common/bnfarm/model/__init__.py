"""Networks, tables of cases and graphs, as plain data. Nothing here imports Numba."""
