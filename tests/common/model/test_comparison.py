import os
import shutil
import subprocess

import pytest

from bnfarm.errors import InputError
from bnfarm.model.comparison import compare
from bnfarm.model.network import Network, Node
from tests.support import random_network


def network(**parents):
    return Network(
        Node(name, "xy", [0.5] * 2 ** (len(given) + 1), list(given))
        for name, given in parents.items()
    )


def test_arcs_are_sorted_into_missing_added_and_reversed():
    found = compare(network(A="B", B="", C="", D="A"), network(D="", C="B", B="A", A=""))
    assert found.model_dump() == {
        "missing": [("B", "C")],
        "added": [("A", "D")],
        "reversed": [("B", "A")],
        "shd": 2,
    }


def test_equivalent_graphs_are_at_no_distance_but_a_collider_is():
    chain = network(A="", B="A", C="B")
    assert compare(chain, network(A="B", B="C", C="")).shd == 0
    assert compare(chain, network(A="", B="AC", C="")).shd == 2


def test_different_variables_are_named():
    with pytest.raises(InputError, match="lacks B"):
        compare(network(A="", B=""), network(A="", C=""))


def test_shd_equals_bnlearns(tmp_path):
    rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if rscript is None:
        pytest.skip("Rscript with bnlearn is not there")

    def model(net):
        families = (f"{name}|{':'.join(net.parents(name))}".rstrip("|") for name in net.names)
        return f"model2network('[{']['.join(families)}]')"

    pairs = [[random_network(2 * n + k, 4 + n % 7, 2) for k in (0, 1)] for n in range(60)]
    lines = [f"cat(shd({model(one)}, {model(other)}), '')" for one, other in pairs]
    (tmp_path / "shd.R").write_text("\n".join(["library(bnlearn)", *lines]))
    output = subprocess.check_output([rscript, tmp_path / "shd.R"], text=True)
    assert [compare(*pair).shd for pair in pairs] == list(map(int, output.split()))
