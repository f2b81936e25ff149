import pytest

from bnfarm.errors import TooLargeError
from bnfarm.formats import networks
from tests.support import ASIA


@pytest.mark.parametrize("limit", ["MAX_NETWORK_BYTES", "MAX_NETWORK_CELLS", "MAX_NETWORK_STATES"])
def test_a_file_that_could_not_be_read_again_does_not_replace_one(tmp_path, monkeypatch, limit):
    asia, path = networks.read_network(ASIA), tmp_path / "old.bif"
    path.write_text("old")
    monkeypatch.setattr(networks, limit, 10)
    with pytest.raises(TooLargeError, match="read again"):
        networks.write_network(asia, path)
    assert path.read_text() == "old"
