import warnings

import pytest

from bnfarm.errors import InputWarning
from bnfarm.formats.tables import TableOptions, read_table


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file. `read.warnings` is what the last call warned of."""

    def read(content, like=None, name="cases.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            data = read_table(path, TableOptions(**options), like)
        read.warnings = " ".join(str(warning.message) for warning in caught)
        return data

    return read


@pytest.fixture(scope="session")
def content():
    """All that makes two data sets the same."""
    return lambda data: (data.names, data.labels, data.codes.tolist())
