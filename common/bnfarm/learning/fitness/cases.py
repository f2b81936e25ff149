"""Cases of evidence, and how often each state comes with each of them in a table."""

from collections.abc import Sequence

import numpy as np

from bnfarm.arrays import Array, Codes, Floats, Ints
from bnfarm.model.dataset import MISSING, Dataset

MOST_CASES = 64

# A case should match a twentieth of the rows, within these bounds.
_FEWEST_MATCHES, _ENOUGH_MATCHES = 5, 100
# A small table gets this many cases even if they match fewer rows.
_FEWEST_CASES = 8
_CANDIDATES = 1024


class RowSets:
    """The rows that have each state, as bits. The states of all variables lie end to end."""

    def __init__(self, codes: Codes, arities: Ints) -> None:
        self._first_states = arities.cumsum() - arities
        self._bits = np.zeros((arities.sum(), -(-codes.shape[1] // 64)), dtype=np.uint64)
        sets = (
            column == state
            for column, arity in zip(codes, arities, strict=True)
            for state in range(arity)
        )
        for bits, flags in zip(self._bits.view(np.uint8), sets, strict=True):
            packed = np.packbits(flags)
            bits[: len(packed)] = packed
        self._every_row = np.bitwise_or.reduce(self._bits[: arities[0]], axis=0)

    def matches(self, case: Codes) -> int:
        return int(np.bitwise_count(self._matching(case)).sum())

    def frequencies(self, cases: Codes) -> Floats:
        """A row for each state and a column for each case. Zeros, if no row matches the case."""
        columns = [
            np.bitwise_count(self._bits & self._matching(case)).sum(axis=1, dtype=np.uint32)
            / max(self.matches(case), 1)
            for case in cases
        ]
        return np.stack(columns, axis=1)

    def _matching(self, case: Codes) -> Array:
        states = (self._first_states + case)[case != MISSING]
        return np.asarray(np.bitwise_and.reduce(self._bits[states], axis=0) & self._every_row)


def draw_cases(
    held_out: Dataset, sets: RowSets, observable: Sequence[int], rng: np.random.Generator
) -> Codes:
    """Distinct cases, one a row, that are copied from held-out rows and that enough of them match.

    A case observes two variables. Single findings make up for a lack of such pairs.
    """
    variables = len(held_out.names)
    enough = min(max(held_out.rows // 20, _FEWEST_MATCHES), _ENOUGH_MATCHES)
    matches: dict[bytes, int] = {}
    usable = 0
    # At least one variable must be left to infer.
    most_findings = min(2, len(observable), variables - 1)
    for findings in range(most_findings, 0, -1) or [0]:
        for _ in range(_CANDIDATES):
            if usable == MOST_CASES:
                break
            chosen = rng.choice(np.array(observable, dtype=np.int64), findings, replace=False)
            case = np.full(variables, MISSING, dtype=np.int16)
            case[chosen] = held_out.codes[chosen, rng.integers(held_out.rows)]
            if case.tobytes() not in matches:
                matches[case.tobytes()] = count = sets.matches(case)
                usable += count >= enough
    best = sorted(matches, key=matches.__getitem__, reverse=True)[: max(usable, _FEWEST_CASES)]
    return np.stack([np.frombuffer(case, dtype=np.int16) for case in best])
