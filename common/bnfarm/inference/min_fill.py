"""The kernel that eliminates variables greedily, by weighted min-fill.

The fill of a variable is the summed weight of the edges that eliminating it would add. It is kept
up to date edge by edge, so a variable with thousands of neighbours costs no more than the rest.
The graph is a matrix of bits, with a row of 64-bit words for each variable.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from bnfarm.arrays import Array, Floats, Ints
from bnfarm.kernel import borrowing_kernel, kernel

# Sums are integers, so that ties are the same on every machine.
VERTEX = np.dtype(
    [
        ("arity", np.int64),
        ("weight", np.int64),  # an edge weighs the product of the weights of its ends
        ("handicap", np.float64),  # multiplies its cost; zero if it is not to be eliminated
        ("most_bits", np.float64),  # it waits for its turn while its clique is larger
        ("bits", np.int64),  # the logarithm of its arity, in units of 1 / BIT
        ("near_weight", np.int64),  # summed over its neighbours
        ("near_bits", np.int64),
        ("fill", np.int64),
    ]
)
BIT = 2**40

# The cheapest variable of each group is remembered until one of the group changes.
_GROUP = np.dtype([("stale", np.bool_), ("cost", np.float64), ("cheapest", np.int64)], align=True)
_GROUP_SIZE = 32  # The square root of the variables of a large network.
# Above the bits of any clique that can be used, so that those only break ties in fill.
_BITS_PER_FILL = 1024.0
# Above the cost of any variable that need not wait.
_WAITING = 2.0**44


def greedy_cliques(
    starts: Ints, members: Ints, vertices: Array, most_cells: float
) -> tuple[Ints, Ints, Floats]:
    """The starts, members and cells of the cliques, up to the first of more than `most_cells`."""
    count = len(vertices)
    edges = np.zeros((count, count // 64 + 1), dtype=np.int64)
    groups = np.zeros(count // _GROUP_SIZE + 1, dtype=_GROUP)
    groups["stale"] = True
    return _eliminate(starts, members, vertices, edges, groups, most_cells)


@kernel
def _eliminate(
    starts: Ints, members: Ints, vertices: Array, edges: Array, groups: Array, most_cells: float
) -> tuple[Ints, Ints, Floats]:
    count = len(vertices)
    for variable in range(count):
        vertices[variable].bits = int(math.log(vertices[variable].arity) / math.log(2) * BIT)
    for scope in range(len(starts) - 1):
        _connect(edges, vertices, groups, members, starts[scope], starts[scope + 1])

    ends, cliques = np.empty(count + 1, np.int64), np.empty(8 * count, np.int64)
    sizes = np.empty(count)
    steps = end = ends[0] = 0
    for _ in range(count):
        variable = _cheapest(vertices, groups)
        if variable < 0:
            break
        if end + count > len(cliques):
            full, cliques = cliques, np.empty(2 * len(cliques), np.int64)
            for place in range(end):
                cliques[place] = full[place]
        start, cliques[end], sizes[steps] = end, variable, vertices[variable].arity
        end += 1
        for word in range(edges.shape[1]):
            near = edges[variable, word]
            while near:
                cliques[end] = word * 64 + trailing_zeros(near)
                sizes[steps] *= vertices[cliques[end]].arity
                near &= near - 1
                end += 1
        steps += 1
        ends[steps] = end
        if sizes[steps - 1] > most_cells:
            break
        if vertices[variable].fill:
            _connect(edges, vertices, groups, cliques, start + 1, end)
        for place in range(start + 1, end):
            _detach(edges, vertices, groups, variable, cliques[place])
        vertices[variable].handicap = 0
        groups[variable // _GROUP_SIZE].stale = True
    return ends[: steps + 1], cliques[:end], sizes[:steps]


@borrowing_kernel
def _cheapest(vertices: Array, groups: Array) -> int:
    """The variable of least fill, then of the smallest clique; or -1 if none is left."""
    best = 0
    for number in range(len(groups)):
        group, first = groups[number], number * _GROUP_SIZE
        if group.stale:
            group.stale, group.cost, group.cheapest = False, np.inf, -1
            for variable in range(first, min(first + _GROUP_SIZE, len(vertices))):
                vertex = vertices[variable]
                if vertex.handicap:
                    bits = vertex.bits + vertex.near_bits
                    cost = (vertex.fill * _BITS_PER_FILL + bits / BIT) * vertex.handicap
                    if bits > vertex.most_bits:
                        cost += _WAITING
                    if cost < group.cost:
                        group.cost, group.cheapest = cost, variable
        if group.cost < groups[best].cost:
            best = number
    return groups[best].cheapest  # type: ignore[no-any-return]


@borrowing_kernel
def _connect(
    edges: Array, vertices: Array, groups: Array, members: Ints, start: int, stop: int
) -> None:
    """Join each pair of some variables, unless they are joined already."""
    for later in range(start, stop):
        for earlier in range(start, later):
            one, other = members[later], members[earlier]
            if one == other or edges[one, other >> 6] >> (other & 63) & 1:
                continue
            shared_weight = 0
            for word in range(edges.shape[1]):
                shared = edges[one, word] & edges[other, word]
                while shared:
                    neighbour = word * 64 + trailing_zeros(shared)
                    shared &= shared - 1
                    shared_weight += vertices[neighbour].weight
                    vertices[neighbour].fill -= vertices[one].weight * vertices[other].weight
                    groups[neighbour // _GROUP_SIZE].stale = True
            for _ in range(2):
                vertex, joined = vertices[one], vertices[other]
                vertex.fill += joined.weight * (vertex.near_weight - shared_weight)
                vertex.near_weight += joined.weight
                vertex.near_bits += joined.bits
                edges[one, other >> 6] |= 1 << (other & 63)
                one, other = other, one


@borrowing_kernel
def _detach(edges: Array, vertices: Array, groups: Array, variable: int, neighbour: int) -> None:
    """Take an edge from a variable whose neighbours are all joined to each other."""
    gone, vertex = vertices[variable], vertices[neighbour]
    vertex.near_weight -= gone.weight
    vertex.near_bits -= gone.bits
    shared_weight = gone.near_weight - vertex.weight
    vertex.fill -= gone.weight * (vertex.near_weight - shared_weight)
    edges[neighbour, variable >> 6] &= ~(1 << (variable & 63))
    groups[neighbour // _GROUP_SIZE].stale = True
