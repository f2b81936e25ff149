import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.errors import InputError
from bnfarm.learning.k2 import OrderingProblem
from bnfarm.learning.limits import MAX_FAMILY_CELLS
from bnfarm.learning.scores import SCORES, family_scores
from bnfarm.model.constraints import Constraints
from bnfarm.model.dataset import Dataset
from tests.common.learning import textbook
from tests.common.learning.textbook import noisy_table

seeds, scores = st.integers(0, 10**6), st.sampled_from(SCORES)


def shuffled(variables, count, seed=0):
    return np.random.default_rng(seed).permuted(np.tile(np.arange(variables), (count, 1)), axis=1)


@given(
    seeds,
    st.lists(st.sampled_from([1, 2, 2, 3, 4, 31, 40]), min_size=1, max_size=7),
    st.sampled_from([3, 15, 16, 300]),
    scores,
    st.integers(0, 2),
    st.sampled_from([1, 1 / 3]),
)
def test_k2_is_the_textbook_algorithm(seed, arities, rows, score, max_parents, weight):
    data = noisy_table(seed, arities, rows)
    oracle = textbook.scorer(data, score, 2.5, weight)
    problem = OrderingProblem(data, score, max_parents, 2.5, row_weight=weight)
    orderings = shuffled(len(arities), 4, seed).tolist()
    graphs = [textbook.k2(data, ordering, oracle, max_parents) for ordering in orderings]
    assert [problem.graph(ordering) for ordering in orderings] == graphs
    expected = [textbook.total(graph, oracle) for graph in graphs]
    assert problem.evaluate(orderings) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("score", SCORES)
def test_deep_families_over_several_blocks_of_lanes(score):
    data = noisy_table(5, [2, 3, 2, 4] * 10, 400)
    oracle, [ordering] = textbook.scorer(data, score), shuffled(40, 1).tolist()
    graph = textbook.k2(data, ordering, oracle, 5)
    assert OrderingProblem(data, score, 5).graph(ordering) == graph
    expected = [oracle(child, parents) for child, parents in enumerate(graph)]
    assert family_scores(data, graph, score) == pytest.approx(expected, abs=1e-8)


def test_repeated_cases_are_counted_by_weight():
    data = noisy_table(7, [2, 3, 40, 2, 4], 20_000)
    oracle, ordering = textbook.scorer(data, "bic"), [2, 0, 4, 1, 3]
    problem, graph = OrderingProblem(data), textbook.k2(data, ordering, oracle, 8)
    assert len(problem.scorer.cases.weights) < data.rows / 4
    assert problem.evaluate(ordering) == pytest.approx(textbook.total(graph, oracle), abs=1e-6)


@pytest.mark.parametrize("cache_bytes", [0, 20_000])
def test_results_do_not_depend_on_the_cache_or_on_the_neighbours(cache_bytes):
    data, orderings = noisy_table(1, [2, 3] * 20, 200), shuffled(40, 12)
    roomy, tiny = (OrderingProblem(data, "k2", 3, cache_bytes=n) for n in (None, cache_bytes))
    together = roomy.improve(orderings, kicks=30, seed=4)
    assert roomy._k2.cache.used["steps"] > 10 * len(tiny._k2.cache.steps)
    for row in reversed(range(len(orderings))):
        alone = tiny.improve(orderings[row], kicks=30, seed=4)
        assert all(np.array_equal(a[0], b[row]) for a, b in zip(alone, together, strict=True))
    assert np.array_equal(tiny.evaluate(orderings), roomy.evaluate(orderings))


@given(seeds, scores)
def test_local_search_reports_the_score_of_its_graph_and_never_loses(seed, score):
    data, start = noisy_table(seed, [2, 3, 2] * 3, 150), shuffled(9, 1, seed)
    problem = OrderingProblem(data, score, 3)
    [ordering], [value], _ = problem.improve(start, kicks=20, seed=seed)
    graph = problem.graph(ordering, revise=True)
    assert value == pytest.approx(textbook.total(graph, textbook.scorer(data, score)), abs=1e-7)
    assert value >= problem.improve(start, seed=seed).scores[0] >= problem.evaluate(start)[0]
    position = np.argsort(ordering)
    assert all(position[p] < position[child] for child in range(9) for p in graph[child])


@given(seeds)
def test_no_single_move_improves_a_local_optimum(seed):
    problem = OrderingProblem(noisy_table(seed, [2, 3] * 4, 200))
    [ordering], [value], _ = problem.improve(shuffled(8, 1, seed))
    # Sideways moves may have opened a way up, so go on until the score stands still.
    while (again := problem.improve(ordering)).scores[0] > value:
        [ordering], [value], _ = again
    moves = [np.insert(np.delete(ordering, a), b, ordering[a]) for a in range(8) for b in range(8)]
    assert problem.examine(moves, revise=True).scores.max() == value


@given(seeds)
def test_every_ordering_gives_a_graph_within_the_constraints(seed):
    data = noisy_table(seed, [2] * 8, 200)
    required = [("V5", "V1"), ("V1", "V0"), ("V7", "V0")]
    constraints = Constraints.from_names(data, required, ["V2->V3"], [["V4", "V6"], ["V2", "V3"]])
    problem = OrderingProblem(data, "k2", 1, constraints=constraints)
    for ordering in [*shuffled(8, 3, seed), *problem.improve(shuffled(8, 3, seed), 30).orderings]:
        [repaired] = problem.examine(ordering).orderings
        position, graph = np.argsort(repaired), problem.graph(ordering, revise=True)
        assert (graph[0], graph[1]) == ((1, 7), (5,))
        assert 2 not in graph[3] and not {2, 3} & {*graph[4], *graph[6]}
        assert all(position[p] < position[child] for child in range(8) for p in graph[child])


def test_a_problem_can_be_shared_by_threads_and_sent_to_other_processes():
    problem, orderings = (
        OrderingProblem(noisy_table(1, [2, 3] * 9, 300), "k2", 2),
        shuffled(18, 200),
    )
    sent = pickle.dumps(problem)
    assert len(sent) < 10 * problem.data.codes.nbytes
    with ThreadPoolExecutor(4) as pool:
        graphs = list(pool.map(problem.graph, orderings))
    assert graphs == list(map(pickle.loads(sent).graph, orderings))


def test_equal_hashes_mean_equal_graphs():
    problem, orderings = OrderingProblem(noisy_table(2, [2] * 6, 300)), shuffled(6, 200)
    hashes, graphs = problem.examine(orderings).graphs.tolist(), list(map(problem.graph, orderings))
    assert 1 < len(set(hashes)) == len(set(graphs)) == len(set(zip(hashes, graphs, strict=True)))


def test_no_parent_takes_a_table_past_the_limit():
    for states in (512, 513):
        labels = [str(state) for state in range(states)]
        data = Dataset("AB", [labels, labels], [np.arange(20 * states) % states] * 2)
        fits = states**2 <= MAX_FAMILY_CELLS
        assert OrderingProblem(data, "k2").graph([0, 1]) == ((), (0,) if fits else ())


def test_any_integer_array_or_list_is_taken_and_left_unchanged():
    problem, orderings = OrderingProblem(noisy_table(0, [2] * 4, 50)), shuffled(4, 5)
    expected = problem.evaluate(orderings)
    for given_as in (orderings.tolist(), orderings.astype(np.uint8), np.asfortranarray(orderings)):
        assert np.array_equal(problem.evaluate(given_as), expected)
    genes = orderings.astype(np.int16)
    problem.improve(genes)
    assert np.array_equal(genes, orderings)
    assert problem.evaluate([]).shape == (0,)


@pytest.mark.parametrize(
    "orderings",
    [
        [[0, 1]],
        [[0, 1, 1]],
        [[0, 1, 3]],
        [[0, -1, 2]],
        [[0, 1, 65538]],
        [[0.0, 1, 2]],
        [[0], [1, 2]],
    ],
)
def test_what_is_not_a_permutation_is_refused(orderings):
    with pytest.raises(InputError, match="column indices 0 to 2"):
        OrderingProblem(noisy_table(0, [2] * 3, 20)).evaluate(orderings)


@pytest.mark.parametrize(
    "options", [{"score": "aic"}, {"ess": 0}, {"max_parents": -1}, {"row_weight": 0.3}]
)
def test_wrong_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        OrderingProblem(noisy_table(0, [2] * 3, 20), **options)


def test_constraints_cannot_change_under_a_problem():
    data = noisy_table(3, [2] * 4, 200)
    constraints = Constraints([[], [0], [], []], ~np.eye(4, dtype=bool))
    problem, orderings = OrderingProblem(data, constraints=constraints), shuffled(4, 9)
    before = problem.improve(orderings, 5)
    constraints.required[0].append(3)
    constraints.permitted[:] = False
    for same in (problem, pickle.loads(pickle.dumps(problem))):
        assert all(map(np.array_equal, same.improve(orderings, 5), before))


@pytest.mark.parametrize(
    ("required", "shape"),
    [(((), (-1,)), (2, 2)), (((2,), ()), (2, 2)), (((),), (2, 2)), (((), ()), (1, 2))],
)
def test_constraints_that_do_not_fit_the_data_are_refused(required, shape):
    constraints = Constraints(required, np.ones(shape, dtype=bool))
    with pytest.raises(InputError, match="another table"):
        OrderingProblem(noisy_table(0, [2, 2], 20), constraints=constraints)


def test_a_family_can_hold_the_most_parents_that_may_be_required():
    data = noisy_table(0, [1] * 31 + [2, 2], 50)
    constraints = Constraints.from_names(data, [(f"V{v}", "V32") for v in range(31)])
    problem = OrderingProblem(data, "k2", 31, constraints=constraints)
    [ordering] = problem.improve(shuffled(33, 1), 50).orderings
    assert problem.graph(ordering, revise=True)[32] == tuple(range(31))


def test_missing_cells_are_refused():
    with pytest.raises(InputError, match="missing in B"):
        OrderingProblem(Dataset("AB", ["xy", "xy"], [[0, 1], [1, -1]]))
