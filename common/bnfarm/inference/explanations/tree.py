"""Branch and bound over a relaxation: best first between dives, and depth first within one."""

import numpy as np

from bnfarm.inference.explanations import steps
from bnfarm.inference.explanations.frontier import Branch, Frontier
from bnfarm.inference.explanations.orders import cheapest_order
from bnfarm.inference.explanations.program import refuse_past, relevant_factors
from bnfarm.inference.explanations.query import Query
from bnfarm.inference.explanations.relaxation import Relaxation
from bnfarm.k_best import KBest

# The first leaves of a dive are its best, as a rule.
_LEAVES_PER_DIVE = 8
# What Python costs, in table look-ups.
_WORK_PER_DIVE, _WORK_PER_WORD = 10_000, 300
# Short dives find good leaves early. Long ones leave fewer branches, and repeat fewer paths.
_DIVES_PER_LENGTH = 16


class Tree:
    """It never changes, so threads can share it."""

    def __init__(self, query: Query, soft_limit: int, large_first: bool, memory: int) -> None:
        """A maximum is put off as long as a hidden variable has a clique within `soft_limit`."""
        factors = relevant_factors(*query)
        order = cheapest_order(
            factors.scopes,
            factors.arities,
            memory,
            "a proof",
            query.over,
            soft_limit,
            seed=large_first,
        )
        relaxation = Relaxation(factors, query.over, order.order)
        self.cells, self.exact = int(order.total), relaxation.exact
        each, self._levels = relaxation.levels(large_first)
        refuse_past(each.size, memory, "a proof")
        self._code, self._widest = each.code(), each.widest
        self._shared = steps.tabulate(factors, relaxation.once)
        self._message_cells = each.size - relaxation.once.size
        self.path_work = each.work + _WORK_PER_DIVE
        """Of one way down from the root to a leaf."""
        words = len(each.words) + len(relaxation.once.words)
        self.building_work = relaxation.once.work + words * _WORK_PER_WORD
        untried = np.full(len(self._levels), steps.UNTRIED, dtype=np.int16)
        self.root = Branch(-float(self._shared[relaxation.root.start]), 0, 1, untried.tobytes())

    def explore(self, frontier: Frontier, best: KBest, budget: int, split: bool) -> tuple[int, int]:
        """Move leaves from `frontier` to `best`. Returns the work done and the nodes bounded.

        Without `split` the search is plain depth first, and the frontier does not grow.
        """
        leaves = np.empty((_LEAVES_PER_DIVE, len(self._levels)), dtype=np.int16)
        values = np.empty(_LEAVES_PER_DIVE)
        workspace = np.empty(self._message_cells), *steps.workspace(self._widest)
        spent = nodes = dives = 0
        while frontier.bound > best.floor and spent < budget:
            _, first, last, old_path = frontier.pop()
            path = np.frombuffer(old_path, dtype=np.int16).copy()
            length = min(self.path_work * (2 + dives // _DIVES_PER_LENGTH), budget)
            start, depth, found, bounded, work, above, below, onward = steps.dive(
                self._code,
                self._levels,
                self._shared,
                *workspace,
                path,
                first,
                last,
                best.floor,
                length,
                split,
                leaves,
                values,
            )
            best.offer(leaves, values[:found])
            left = (
                Branch(-above, first, start, old_path),
                Branch(-below, start + 1, last, old_path),
                Branch(-onward, start, depth + 1, path.tobytes()),
            )
            frontier.add(left, best.floor)
            spent, nodes, dives = spent + work + _WORK_PER_DIVE, nodes + bounded, dives + 1
        return spent, nodes
