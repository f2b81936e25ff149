"""An optimiser of the user's own, driving a real farm's workers."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bnfarm
from tests.farm_support import PATIENCE, Cluster, wait_until
from tests.support import ROOT, random_network

SAMPLES = ROOT / "tests" / "sample_plugins.py"
NETWORK = random_network(1, variables=12)
DATA = bnfarm.sample(NETWORK, 400, seed=0)
ORDERINGS = np.random.default_rng(0).permuted(np.tile(np.arange(12), (40, 1)), axis=1)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("farm")) as cluster:
        cluster.serve()
        cluster.worker("--slots=2", f"--plugin={SAMPLES}")
        cluster.wait_for_workers(1)
        yield cluster


@pytest.fixture
def place(cluster):
    return {"farm": cluster.address, "token_file": cluster.token_file}


def connected(cluster):
    log = cluster.log(cluster.coordinator)
    return log.count("evaluator connected") - log.count("evaluator left")


@pytest.mark.parametrize(
    "options",
    [
        {"score": "k2", "max_parents": 2, "forbid": [DATA.names[:2]]},
        {"fitness": "ls", "seed": 3},
        {"fitness": "likely", "fitness_option": {"weight": 0.1}, "plugin": SAMPLES},
    ],
    ids=["score", "ls", "plug-in"],
)
def test_an_ordering_has_the_fitness_that_learn_gives_it(cluster, place, options):
    here, before = bnfarm.OrderingProblem(DATA, **options), cluster.farm.workers()[0].rows
    with bnfarm.OrderingProblem(DATA, **options, **place) as there:
        values = there.evaluate(ORDERINGS)
        assert there.evaluate(ORDERINGS[:3]).tolist() == values[:3].tolist()
        assert there.evaluate([]).shape == (0,)
    assert cluster.farm.workers()[0].rows - before == 43
    assert values.tolist() == here.evaluate(ORDERINGS).tolist()
    assert values.tolist() == pickle.loads(pickle.dumps(here)).evaluate(ORDERINGS).tolist()
    learned = bnfarm.learn(DATA, ordering=[DATA.names[v] for v in ORDERINGS[0]], **options)
    assert values[0] == pytest.approx(learned.fitness, rel=1e-9)
    assert there.graph(ORDERINGS[0]) == learned.network.graph
    wait_until(lambda: connected(cluster) == 0)
    assert cluster.farm.jobs() == []


def test_explanations_are_evaluated_in_batches_of_any_size(place):
    query = NETWORK, {NETWORK.names[0]: NETWORK.labels[0][0]}, NETWORK.names[4:]
    here = bnfarm.ExplanationProblem(*query)
    rows = np.random.default_rng(0).integers(here.arities, size=(600_000, 8))
    with bnfarm.ExplanationProblem(*query, **place) as there:
        assert np.array_equal(there.evaluate(rows), here.evaluate(rows))
        rows[500_000, 0] = -1
        with pytest.raises(bnfarm.InputError, match="configuration 500000 gives"):
            there.evaluate(rows)


def test_threads_may_share_a_problem(place):
    with bnfarm.OrderingProblem(DATA, **place) as there, ThreadPoolExecutor(4) as pool:
        values = np.concatenate(list(pool.map(there.evaluate, ORDERINGS)))
    assert values.tolist() == bnfarm.OrderingProblem(DATA).evaluate(ORDERINGS).tolist()


def test_a_fitness_that_raises_shows_its_traceback_each_time(place):
    with bnfarm.OrderingProblem(DATA, fitness="broken", plugin=SAMPLES, **place) as there:
        for _ in range(2):
            with pytest.raises(bnfarm.PluginError, match="ZeroDivisionError"):
                there.evaluate(ORDERINGS)


def test_a_client_that_ends_without_closing_leaves_nothing(cluster, place):
    script = (
        "import bnfarm, sys\n"
        "_, network, farm, token = sys.argv\n"
        "problem = bnfarm.ExplanationProblem(network, farm=farm, token_file=token)\n"
        "problem.evaluate([[0] * 8])"
    )
    words = [sys.executable, "-c", script, ROOT / "examples/asia.bif", *place.values()]
    done = subprocess.run(words, capture_output=True, timeout=PATIENCE, check=True)
    assert b"Traceback" not in done.stderr
    wait_until(lambda: connected(cluster) == 0)


def test_it_says_what_it_waits_for_and_outlasts_a_restart(tmp_path, caplog):
    options = {"fitness": "likely", "plugin": SAMPLES}
    with ThreadPoolExecutor() as pool, Cluster(tmp_path) as cluster:
        first = cluster.serve()
        place = {"farm": cluster.address, "token_file": cluster.token_file}
        with bnfarm.OrderingProblem(DATA, **options, **place) as there:
            values = pool.submit(there.evaluate, ORDERINGS)
            wait_until(lambda: "a worker that has the fitness likely" in caplog.text)
            first.kill()
            first.wait()
            cluster.serve("--workers=1", f"--plugin={SAMPLES}")
            expected = bnfarm.OrderingProblem(DATA, **options).evaluate(ORDERINGS)
            assert values.result().tolist() == expected.tolist()
