"""The parts of the classifier, against scikit-learn and the whole joint table."""

import numpy as np
import pandas
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import bnfarm
from bnfarm import Dataset, Network
from bnfarm.inference.factors import Estimate
from bnfarm.learning.classifier.joint import joint_estimate
from bnfarm.learning.classifier.logistic import Logistic
from bnfarm.learning.classifier.terms import Terms
from bnfarm.learning.importance import importances
from tests.support import joint_table, random_cases, random_network

PAIRS = [(1, 2), (2, 4), (1, 3)]


def fitted_model(seed):
    """Variable 0 is the target, and two of the others have ordered states."""
    drawn = random_cases(random_network(seed, 6, most_states=4), 1500, seed)
    labels = [
        list(map(str, range(len(states)))) if v in (2, 3) else states
        for v, states in enumerate(drawn.labels)
    ]
    data = Dataset(drawn.names, labels, drawn.codes)
    model = Logistic(Terms(data, range(1, 6), PAIRS), data, 0)
    model.fit(precise=True)
    return data, model


@pytest.mark.parametrize("seed", range(4))
def test_the_weights_are_those_that_a_dense_optimiser_finds(seed):
    data, model = fitted_model(seed)
    cells, shapes, values, width = model.terms.shapes
    basis = np.zeros((model.terms.first_cells[-1], width))
    basis[cells, shapes] = values
    design, variances = (
        basis[model.terms.cells(data)].sum(axis=1),
        model.variances[model.terms.groups],
    )

    def cost(flat):
        weights = flat.reshape(model.weights.shape)
        odds = np.pad(design @ weights, [(0, 0), (0, model.classes - weights.shape[1])])
        fit = log_softmax(odds, axis=1)[np.arange(data.rows), data.codes[0]].sum()
        return (weights**2 / variances[:, None]).sum() / 2 - fit

    best = minimize(cost, model.weights.ravel(), method="L-BFGS-B", options={"maxiter": 10})
    assert cost(model.weights.ravel()) - best.fun < 1 < cost(0 * best.x) - best.fun


@pytest.mark.parametrize("seed", range(4))
def test_the_network_has_the_models_predictions_and_the_datas_marginals(seed):
    data, model = fitted_model(seed)
    joint = joint_table(Network.from_graph(data, *joint_estimate(model, data, 0, 1.0)))
    odds = model.log_odds()[model.terms.cells(data)].sum(axis=1)
    masses = joint[(slice(None), *data.codes[1:])].T
    shifts = np.log(masses / masses[:, :1]) - (odds - odds[:, :1])
    assert np.ptp(shifts, axis=0).max() < 1e-9
    assert masses / masses.sum(axis=1, keepdims=True) == pytest.approx(softmax(odds, 1), abs=0.01)
    counts = np.zeros(joint.shape)
    np.add.at(counts, tuple(data.codes), 1 / data.rows)
    for scope in [(0,), (5,), *PAIRS]:
        ours, theirs = (np.einsum(table, range(6), scope) for table in (joint, counts))
        # The target's marginal is only drawn towards the data's. The others are matched.
        assert ours == pytest.approx(theirs, abs=0.02 if scope == (0,) else 0.002)


@pytest.mark.parametrize("seed", range(4))
def test_importance_is_the_loss_added_by_summing_a_variable_out(seed):
    network = random_network(seed, 6, zeros=0.1)
    joint, data = joint_table(network), random_cases(network, 200)

    def loss(table, codes):
        return -np.log((table / table.sum(axis=0, keepdims=True))[tuple(codes)]).mean()

    with np.errstate(invalid="ignore"):
        without = [loss(joint.sum(v), np.delete(data.codes, v, 0)) for v in range(1, 6)]
        expected = np.array(without) - loss(joint, data.codes)
    found = importances(Estimate(network.graph, network.tables), data, data, 0)
    assert found[1:] == pytest.approx(expected, abs=1e-9)


@pytest.mark.filterwarnings("ignore::bnfarm.InputWarning")
@parametrize_with_checks([bnfarm.Classifier(workers=1)])
def test_the_estimator_checks(estimator, check):
    check(estimator)


def test_the_estimator_predicts_irises():
    X, y = load_iris(return_X_y=True)
    assert cross_val_score(bnfarm.Classifier(), X, y, cv=3).mean() > 0.92


def test_the_estimator_takes_text_gaps_and_any_labels():
    rng = np.random.default_rng(0)
    X = pandas.DataFrame({"pet": rng.choice(["cat", "dog", None], 300), "age": rng.random(300)})
    y = pandas.Series(np.where(X["pet"] == "cat", "NA", "=x"), name="kind")
    model = bnfarm.Classifier().fit(X, y)
    known = X["pet"].notna()
    assert (model.predict(X)[known] == y[known]).all()
    assert model.network_.states("kind") == ["=x", "NA"]
    assert model.feature_importances_.argmax() == 0
