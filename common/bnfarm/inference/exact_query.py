"""The query method `ls`: one clique tree for the network or, if that is too large, one a part."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from bnfarm.arrays import Floats
from bnfarm.errors import TooLargeError
from bnfarm.inference.clique_tree import CliqueTree
from bnfarm.inference.posterior import Posterior
from bnfarm.model.evidence import Evidence
from bnfarm.model.graph import ancestors
from bnfarm.model.markov import Model
from bnfarm.model.network import Network

MAX_CELLS_OF_ALL_PARTS = 2**30
# Setting a part up takes as long as filling about this many cells for each of its variables.
_CELLS_A_VARIABLE = 5000

_trees: WeakKeyDictionary[Model, CliqueTree] = WeakKeyDictionary()


def exact_posterior(
    network: Model, evidence: Evidence, samples: int, seed: int, threads: int
) -> Posterior:
    """A network's tree is kept for as long as the network lives."""
    network = evidence.intervened(network)
    tree = _trees.get(network)
    if tree is None:
        tree = _trees[network] = CliqueTree(network)
    try:
        return tree.posterior(evidence, threads)
    except TooLargeError:
        if not isinstance(network, Network) or not _parts_fit(network, evidence):
            raise
    marginals: dict[int, Floats] = {}
    for variables, part, findings in _parts(network, evidence):
        posterior = part.posterior(findings, threads)
        marginals.update(zip(variables, posterior.marginals, strict=True))
    return Posterior(posterior.log_p_evidence, [marginals[v] for v in range(len(marginals))])


def _parts_fit(network: Network, evidence: Evidence) -> bool:
    cells = 0.0
    for variables, part, findings in _parts(network, evidence):
        cells += part.cells(findings) + _CELLS_A_VARIABLE * len(variables)
        if cells > MAX_CELLS_OF_ALL_PARTS:
            return False
    return True


def _parts(
    network: Network, evidence: Evidence
) -> Iterator[tuple[list[int], CliqueTree, Evidence]]:
    """A posterior depends only on the ancestors of its variable and of the findings."""
    nodes, covered = network.nodes, set[int]()
    for leaf in reversed(network.order):
        if leaf not in covered:
            variables = ancestors(network.graph, [leaf, *evidence.variables])
            covered.update(variables)
            findings = evidence.renumbered({v: place for place, v in enumerate(variables)})
            yield variables, CliqueTree(Network(nodes[v] for v in variables)), findings
