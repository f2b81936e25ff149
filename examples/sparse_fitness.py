"""A fitness of your own.

bnfarm learn cases.csv --plugin examples/sparse_fitness.py --fitness sparse \
    --fitness-option weight=0.01
"""

import bnfarm


@bnfarm.fitness("sparse")
def sparse(network, held_out, weight=0.005):
    """How well the network predicts an unseen row, less a price for each arc."""
    return bnfarm.validate(network, held_out).log_likelihood - weight * len(network.arcs)
