import itertools
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.search.archive import Archive

ENTRIES = st.tuples(
    st.tuples(st.integers(0, 3), st.integers(0, 3)), st.sampled_from([-math.inf, -2.0, -1.0, 0.5])
)


@given(st.lists(st.lists(ENTRIES, max_size=12), max_size=6), st.integers(1, 20))
def test_it_behaves_as_a_dict_that_keeps_first_values(batches, k):
    archive, known = Archive(2, k), {}
    for batch in batches:
        rows = [row for row, _ in batch]
        genes = np.array(rows, dtype=np.int16).reshape(-1, 2)
        firsts = [row not in known and rows.index(row) == i for i, row in enumerate(rows)]
        assert archive.unseen(genes).tolist() == firsts
        np.testing.assert_array_equal(archive.fitness(genes), [known.get(r, np.nan) for r in rows])
        archive.add(genes, np.array([value for _, value in batch]))
        for row, value in batch:
            known.setdefault(row, value)
        possible = [(list(row), value) for row, value in known.items() if value > -math.inf]
        best, values = archive.best()
        earliest_best = sorted(possible, key=lambda entry: -entry[1])[:k]
        expected = sorted(earliest_best, key=lambda entry: (-entry[1], entry[0]))
        assert list(zip(best.tolist(), values.tolist(), strict=True)) == expected
        assert len(archive) == len(known)


@pytest.mark.parametrize(("k", "batch"), [(1, 7), (50, 1000), (100_000, 300), (700, 40_320)])
def test_nothing_is_lost_as_it_grows_and_ties_go_to_the_earliest(k, batch):
    genes = np.array(list(itertools.permutations(range(8))), dtype=np.int16)
    fitness = np.random.default_rng(0).integers(0, 100, len(genes)).astype(float)
    archive = Archive(8, k)
    for start in range(0, len(genes), batch):
        archive.add(genes[start : start + batch], fitness[start : start + batch])
    order = sorted(range(len(genes)), key=lambda row: -fitness[row])[:k]
    assert len(archive) == len(genes)
    assert np.array_equal(archive.fitness(genes), fitness)
    assert np.array_equal(archive.best()[0], genes[order])


def test_long_chromosomes_are_not_kept():
    rng, archive = np.random.default_rng(0), Archive(2000, 5)
    archive.add(np.zeros((1, 2000), dtype=np.int16), np.zeros(1))
    tracemalloc.start()
    for _ in range(100):
        archive.add(rng.integers(0, 2, (100, 2000), dtype=np.int16), rng.random(100))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(archive) == 10_001
    assert held < 10_000 * 2000 * 2 / 10


def test_wrong_shapes_are_refused():
    archive = Archive(3, 1)
    with pytest.raises(ValueError, match="3 genes"):
        archive.unseen(np.zeros((2, 4), dtype=np.int16))
    with pytest.raises(ValueError, match="1 values"):
        archive.add(np.zeros((2, 3), dtype=np.int16), np.zeros(1))
