import numpy as np
import pytest

from bnfarm.errors import InputError, TooLargeError
from bnfarm.model.generate import GenerateSpec, generate


def network(**options):
    return generate(GenerateSpec(**options))


def test_the_default_has_the_size_of_the_papers_networks():
    made = network()
    assert (len(made.names), len(made.arcs), set(made.arities)) == (100, 125, {2})
    assert 5 < np.mean([table.size for table in made.tables]) < 7.5


@pytest.mark.parametrize(
    ("variables", "arcs", "most"), [(1, 0, 5), (4, 6, 3), (30, 57, 2), (30, 0, 0), (50, 80, 4)]
)
def test_it_has_the_arcs_asked_for_within_the_limit_on_parents(variables, arcs, most):
    made = network(variables=variables, arcs=arcs, max_parents=most, states=3)
    assert (len(made.names), len(made.arcs), set(made.arities)) == (variables, arcs, {3})
    assert max(map(len, made.graph)) <= most


def test_the_default_arcs_fit_a_tiny_network():
    assert len(network(variables=2).arcs) == 1


@pytest.mark.parametrize(("recipe", "power"), [("uniform", 1), ("extreme", 5)])
def test_rows_are_normalised_powers_of_uniform_numbers(recipe, power):
    # For uniform x and y, min / max is itself uniform.
    rows = np.concatenate([t.reshape(-1, 2) for t in network(variables=2000, recipe=recipe).tables])
    ratios = (rows.min(axis=1) / rows.max(axis=1)) ** (1 / power)
    quantiles = [0.1, 0.5, 0.9]
    assert np.quantile(ratios, quantiles) == pytest.approx(quantiles, abs=0.03)


def test_the_seed_fixes_the_network_and_the_recipes_share_the_graph():
    assert network(seed=3) == network(seed=3) != network(seed=4)
    assert network(seed=3).graph == network(seed=3, recipe="extreme").graph


def test_what_cannot_be_made_is_refused():
    with pytest.raises(InputError, match="can have 6 arcs, not 7"):
        network(variables=4, arcs=7)
    with pytest.raises(TooLargeError, match="cells"):
        network(states=30_000)
    with pytest.raises(InputError, match="Did you mean 'extreme'"):
        network(recipe="extrem")
