"""Reading and writing data."""

from pathlib import Path
from typing import Any

from bnfarm.api.keywords import keywords
from bnfarm.client.sources import DataSource, as_dataset
from bnfarm.formats.files import PathLike
from bnfarm.formats.tables import TableOptions, write_table
from bnfarm.model.dataset import Dataset


@keywords(TableOptions)
def read_data(source: DataSource, **options: Any) -> Dataset:
    """Cases from a CSV, xlsx or Parquet file, or from a pandas or polars DataFrame."""
    return as_dataset(source, TableOptions(**options))


def write_data(data: Dataset, path: PathLike) -> None:
    """Save cases as Parquet, tab-separated text or CSV, by the path's suffix."""
    write_table(data, Path(path))
