import numpy as np

from bnfarm.k_best import KBest


def test_equals_are_listed_in_the_order_of_their_states_whatever_their_rounding():
    best = KBest(4, 2)
    genes = np.array([[256, 0], [1, 1], [9, 9], [1, 0], [1, 1]], dtype=np.int16)
    best.offer(genes, np.array([-2 + 1e-13, -2, -1, -2 - 1e-13, -2]))
    assert best.rows()[0].tolist() == [[9, 9], [1, 0], [1, 1], [256, 0]]


def test_the_floor_rises_to_the_kth_value_and_a_later_equal_stays_out():
    best, genes = KBest(2, 1, floor=-5), np.arange(4, dtype=np.int16)[:, None]
    best.offer(genes[:2], np.array([-6.0, -3.0]))
    assert (len(best), best.floor, best.top) == (1, -5, -3)
    best.offer(genes[[3, 2]], np.array([-4.0, -4.0]))
    genes[:] = 9
    assert -4 < best.floor < -4 + 1e-8
    assert best.rows()[0].tolist() == [[1], [3]]
