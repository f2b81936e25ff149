"""The hybrid's memory of what each small change to a chromosome has gained.

ln p(x, e) is a sum of terms that each depend mostly on a few genes, so a change that cost little in
one good chromosome will cost little in another. Local search can then spend its evaluations on the
neighbours that it expects to be among the best.
"""

from collections import Counter
from collections.abc import Callable
from itertools import chain, compress, islice

import numpy as np

from bnfarm.arrays import Bools, Floats, Genes, Ints

_MOST_GENES, _MOST_MOVES, _MOST_PARENTS = 12, 384, 512
_CANDIDATES_PER_CHILD, _MOST_CANDIDATE_GENES = 100, 2**23
# A move that only repairs a bad chromosome promises much and does nothing for a good one. So the
# way back from a heavy loss is not remembered, no promise counts for more than a little, and a move
# gets few tries before it has to show its worth.
_WORST_REVERSED, _MOST_PROMISED, _TRIES_PER_GENERATION = -1.0, 0.3, 2
# A child may be expected to fall this far short of the middle of the elite.
_MARGIN = 0.1

Move = tuple[tuple[int, int, int], ...]
"""For each gene that changes: the gene, its old state and its new one."""


class Moves:
    constants = ()

    def __init__(self) -> None:
        self._gains: dict[Move, float] = {}

    def learn(self, parents: Genes, before: Floats, children: Genes, after: Floats) -> None:
        possible = np.isfinite(before) & np.isfinite(after)
        parents, children = parents[possible], children[possible]
        changed = parents != children
        genes = changed.nonzero()[1].tolist()
        changes = zip(genes, parents[changed].tolist(), children[changed].tolist(), strict=True)
        gains = after[possible] - before[possible]
        for count, gain in zip(changed.sum(axis=1).tolist(), gains.tolist(), strict=True):
            move = tuple(islice(changes, count))
            if 0 < count <= _MOST_GENES:
                self._note(move, gain)
                if gain > _WORST_REVERSED:
                    self._note(tuple((gene, new, old) for gene, old, new in move), -gain)

    def _note(self, move: Move, gain: float) -> None:
        self._gains[move] = (self._gains.get(move, gain) + gain) / 2

    def promising(
        self, elite: Genes, fitness: Floats, unseen: Callable[[Genes], Bools], count: int
    ) -> tuple[Ints, Genes]:
        """Up to `count` new children of the highest expected fitness, and their parents' places."""
        table, gains, fits = self._applicable(elite[:_MOST_PARENTS])
        parents, moves = fits.nonzero()
        expected = fitness[parents] + np.minimum(gains[moves], _MOST_PROMISED)
        pairs = np.flatnonzero(expected >= fitness[len(fitness) // 2] - _MARGIN)
        most = min(_CANDIDATES_PER_CHILD * count, _MOST_CANDIDATE_GENES // elite.shape[1])
        pairs = pairs[np.argsort(-expected[pairs], kind="stable")[:most]]
        parents, moves = parents[pairs], moves[pairs]
        children = elite[parents]
        children[np.arange(len(pairs))[:, None], table[moves, :, 0]] = table[moves, :, 2]

        new, chosen = np.flatnonzero(unseen(children)), []
        tries: Counter[int] = Counter()
        for row, move in zip(new.tolist(), moves[new].tolist(), strict=True):
            tries[move] += 1
            if tries[move] <= _TRIES_PER_GENERATION:
                chosen.append(row)
                if len(chosen) == count:
                    break
        return parents[chosen], children[chosen]

    def _applicable(self, elite: Genes) -> tuple[Ints, Floats, Bools]:
        """The best moves as a table, their gains, and which rows of `elite` each can start from.

        The others are forgotten, with those that can start from none.
        """
        moves = sorted(self._gains, key=self._gains.__getitem__, reverse=True)[:_MOST_MOVES]
        width = max(map(len, moves), default=1)
        padded = chain.from_iterable(move + move[:1] * (width - len(move)) for move in moves)
        table = np.fromiter(chain.from_iterable(padded), np.int64).reshape(-1, width, 3)
        gains = np.array([self._gains[move] for move in moves])
        fits = (elite.T[table[:, :, 0].T] == table[:, :, 1].T[:, :, None]).all(axis=0).T
        self._gains = {move: self._gains[move] for move in compress(moves, fits.any(axis=0))}
        return table, gains, fits
