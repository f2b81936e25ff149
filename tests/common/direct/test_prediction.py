"""predict and validate, against the whole joint table."""

import csv
import json
import math

import numpy as np
import pandas
import polars
import pytest
from sklearn import metrics

import bnfarm
from bnfarm import Dataset, InputError, InputWarning, Network, Node
from bnfarm.formats.tables.writing import write_arrow
from tests.support import ASIA, joint_table, random_cases, random_network

pytestmark = pytest.mark.filterwarnings("ignore:the network gives probability zero")


def any_cases(network, rows, gaps, seed):
    """Uniform, so that impossible ones occur."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(network.arities[:, None], size=(len(network.names), rows))
    return Dataset(
        network.names, network.labels, np.where(rng.random(codes.shape) < gaps, -1, codes)
    )


def agreeing(joint, case, hidden=()):
    known = [slice(None) if s < 0 or v in hidden else slice(s, s + 1) for v, s in enumerate(case)]
    return joint[tuple(known)]


@pytest.mark.parametrize("seed", range(24))
def test_posteriors_and_likelihoods_are_those_of_enumeration(seed):
    network = random_network(seed, 7, zeros=[0, 0.03, 0.3][seed % 3])
    joint, data = joint_table(network), any_cases(network, 60, [0, 0.2, 0.5, 0.9][seed % 4], seed)
    targets = [seed % 7, (seed + 3) % 7][: 1 + seed // 12]
    result = bnfarm.predict(network, data, target=[network.names[v] for v in targets])
    for row, case in enumerate(data.codes.T):
        part = agreeing(joint, case, targets)
        assert (row in result.impossible) == (part.sum() == 0)
        for target in targets:
            found = result.predictions[row][network.names[target]]
            if part.sum():
                masses = part.sum(axis=tuple(set(range(7)) - {target}))
                assert list(found.values()) == pytest.approx(masses / part.sum(), abs=1e-12)
            else:
                assert found is None
    totals = np.array([agreeing(joint, case).sum() for case in data.codes.T])
    assert bnfarm.validate(network, data).impossible == (totals == 0).sum()
    if totals.any():
        judged = bnfarm.validate(network, data.take(totals > 0))
        assert judged.log_likelihood == pytest.approx(np.log(totals[totals > 0]).mean())


def test_a_thousand_findings_do_not_underflow():
    signs = [Node(f"X{i}", "ab", [[0.01, 0.99], [0.99, 0.01]], ["Y"]) for i in range(1001)]
    network = Network([Node("Y", "ab", [0.5, 0.5]), *signs, Node("Z", "ab", [[0.5] * 2] * 2, "Y")])
    case = [0, *(i % 2 for i in range(1001))]
    data = Dataset(network.names, network.labels, np.array([[*case, 0], [*case, -1]]).T)
    assert bnfarm.predict(network, data, target="Y").probabilities("Y")[:, 1] == pytest.approx(0.99)


def test_unobserved_descendants_cost_nothing_however_densely_connected():
    rng = np.random.default_rng(0)
    causes = [Node(f"C{i}", "ab", [0.3, 0.7]) for i in range(60)]
    effects = [
        Node(f"E{i}", "ab", rng.dirichlet([1, 1], 16), [f"C{c}" for c in rng.permutation(60)[:4]])
        for i in range(300)
    ]
    network = Network(causes + effects)
    data = Dataset(network.names, network.labels, [[0]] + [[-1]] * 359)
    assert bnfarm.predict(network, data, target="C1").predictions[0]["C1"]["a"] == pytest.approx(
        0.3
    )
    assert bnfarm.validate(network, data).log_likelihood == pytest.approx(math.log(0.3))


@pytest.mark.parametrize("seed", range(6))
def test_the_measures_are_scikit_learns(seed):
    network = random_network(seed, 6)
    data, states = random_cases(network, 800, seed), network.labels[0]
    found = bnfarm.validate(network, data, target="V0").targets["V0"]
    p, truth = bnfarm.predict(network, data, target="V0").probabilities("V0"), data.codes[0]
    areas = [metrics.roc_auc_score(truth == s, p[:, s].round(12)) for s in range(len(states))]
    assert found.auc == pytest.approx(np.mean(areas))
    assert found.log_loss == pytest.approx(metrics.log_loss(truth, p))
    assert found.brier == pytest.approx(metrics.brier_score_loss(truth, p, scale_by_half=False))
    assert found.accuracy == metrics.accuracy_score(truth, p.argmax(axis=1))
    confusion = [list(row.values()) for row in found.confusion.values()]
    assert confusion == metrics.confusion_matrix(truth, p.argmax(axis=1)).tolist()
    base = np.tile(np.bincount(truth) / len(truth), (len(truth), 1))
    assert found.base_log_loss == pytest.approx(metrics.log_loss(truth, base))
    assert sum(group.rows for group in found.calibration) == 800
    for group in found.calibration:
        assert abs(group.predicted - group.observed) < 2 / math.sqrt(group.rows)


CLINIC = Network(
    [
        Node("Visits", ["1", "2", "5"], [0.5, 0.3, 0.2]),
        Node("Pet", ["cat", "dog"], [1.0, 0.0]),
        Node("Ill", ["no", "yes"], [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]], ["Visits"]),
        Node(
            "Age",
            ["below_20", "from_20_below_40", "from_40"],
            [[0.5, 0.5, 0.0], [0.0, 0.5, 0.5]],
            ["Ill"],
        ),
    ]
)


def test_strays_are_reported_once_and_stop_nothing(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text("id,Visits,Pet\n=a,15,fish\nb,2,fish\nc,1,dog\n,,\nd,many,NA\n")
    with pytest.warns(InputWarning) as caught:
        result = bnfarm.predict(CLINIC, path, target="Ill")
    assert [str(warning.message).partition(". ")[0] for warning in caught] == [
        "taken as not observed, for lack of a column: Age",
        "the network's Visits has no state '15': 1 cell given the nearest state",
        "the network's Visits has no state 'many': 1 cell taken as not observed",
        "the network's Pet has no state 'fish': 2 cells taken as not observed",
        "the network gives probability zero to 1 of the rows, first to row 3",
    ]
    assert result.probabilities("Ill")[:, 1] == pytest.approx(
        [0.8, 0.4, math.nan, 0.33, 0.33], nan_ok=True
    )
    assert json.loads(result.public_json()) == result.model_dump()
    write_arrow(result.to_arrow(), tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["id"], row["Pet"], row["Ill_predicted"], row["impossible"]) for row in rows] == [
        ("'=a", "fish", "yes", "false"),
        ("b", "fish", "no", "false"),
        ("c", "dog", "", "true"),
        ("", "", "no", "false"),
        ("d", "NA", "no", "false"),
    ]


def test_a_frame_comes_back_with_its_index_and_a_mean_for_bins():
    cells = {"Ill": ["no", "yes", None], "Visits": [1, 2, 5], "Pet": ["cat"] * 3}
    frame = pandas.DataFrame(cells, index=[7, 7, 3])
    result = bnfarm.predict(CLINIC, frame, target="Age")
    assert result.to_pandas()[list(cells)].equals(frame)
    assert result.to_pandas()["Age_mean"].tolist() == pytest.approx([20, 40, 36])
    other = bnfarm.predict(CLINIC, polars.DataFrame(cells), target="Age")
    assert other.to_polars()["Visits"].to_list() == [1, 2, 5]
    assert other.to_polars()["P(Age=from_40)"].to_list() == pytest.approx([0, 0.5, 0.4])
    assert result.to_polars()["Age_mean"].equals(other.to_polars()["Age_mean"])


def test_a_query_places_an_unseen_count_by_its_value():
    with pytest.warns(InputWarning, match="nearest is taken: 5"):
        assert bnfarm.query(CLINIC, {"Visits": 15}).evidence == {"Visits": "5"}


def test_cases_that_cannot_be_meant_are_refused():
    with pytest.raises(InputError, match="no column for any"):
        bnfarm.predict(CLINIC, bnfarm.sample(ASIA, 10), target="Ill")
    with pytest.raises(InputError, match="no column 'Ill'"):
        bnfarm.validate(CLINIC, pandas.DataFrame({"Pet": ["cat"]}), target="Ill")
    binned = bnfarm.read_data(pandas.DataFrame({"Age": np.arange(99) / 2}))
    with pytest.raises(InputError, match="other bins"):
        bnfarm.predict(CLINIC, binned, target="Ill")


def test_an_impossible_row_is_no_better_than_any_other():
    frame = pandas.DataFrame({"Pet": ["cat", "dog"], "Ill": "no", "Age": 5, "Visits": 1})
    result = bnfarm.validate(CLINIC, frame, target="Ill")
    assert (result.log_likelihood, result.impossible) == (-math.inf, 1)
    assert result.targets["Ill"].rows == 1
    assert bnfarm.ValidateResult.model_validate_json(result.public_json()) == result


def test_a_validation_is_plotted(tmp_path):
    result = bnfarm.validate(ASIA, bnfarm.sample(ASIA, 500), target=["lung", "bronc"])
    bnfarm.plots.plot_result(result, tmp_path / "plot.svg")
    assert f"AUC {result.targets['bronc'].auc:.3f}" in (tmp_path / "plot.svg").read_text()
