import pytest
from click.testing import CliRunner

import bnfarm
from bnfarm.formats.networks import network_text
from bnfarm.model.network import Network, Node
from bnfarm_cli import explain, networks, query

SEA = Network([Node("Sjö", ["låg", "hög"], [0.25, 0.75])])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.bif").write_text(network_text(SEA, "bif"), "cp850")
    (tmp_path / "old.dot").write_text(network_text(SEA, "dot"), "cp850")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (networks.convert, "old.bif new.bif"),
        (networks.compare, "old.dot old.bif"),
        (networks.sample, "old.bif -n 2 -o cases.csv"),
        (query.query, "old.bif -e Sjö=låg"),
        (explain.explain, "old.bif --over Sjö"),
    ],
)
def test_a_command_reads_a_network_in_the_encoding_named(command, words):
    assert isinstance(CliRunner().invoke(command, words).exception, bnfarm.InputError)
    assert CliRunner().invoke(command, f"{words} --encoding cp850").exception is None


def test_with_a_table_the_encoding_is_the_tables(tmp_path):
    bnfarm.write_network("old.bif", "new.bif", encoding="cp850")
    (tmp_path / "cases.csv").write_text("Sjö\nlåg\nhög\nhög\n", "cp1252")
    assert bnfarm.validate("new.bif", "cases.csv", encoding="cp1252").rows == 3
