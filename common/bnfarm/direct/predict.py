"""The posterior of some targets in each row of a table."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import Field, InstanceOf, computed_field

from bnfarm.arrays import Bools, Floats
from bnfarm.errors import InputError, warn_of_impossible
from bnfarm.formats.tables.cases import Cases
from bnfarm.formats.tables.frames import with_columns
from bnfarm.formats.tables.writing import text_array
from bnfarm.model.bins import state_values
from bnfarm.model.dataset import MISSING
from bnfarm.model.network import Network
from bnfarm.options import Names, Options
from bnfarm.results import Report, ReportTable, Result, counted

_ROWS_SHOWN, _MOST_COLUMNS_SHOWN = 20, 8
_JSON_ROWS = 10_000


class PredictSpec(Options):
    target: Names = Field(title="Y", description="The variables to predict. Repeatable.")


@dataclass(frozen=True)
class _Target:
    name: str
    states: tuple[str, ...]
    posterior: Floats

    def columns(self, impossible: Bools) -> dict[str, pa.Array]:
        best = np.where(impossible, MISSING, self.posterior.argmax(axis=1))
        numbers = {
            f"P({self.name}={state})": probabilities
            for state, probabilities in zip(self.states, self.posterior.T, strict=True)
        }
        if (values := state_values(self.states)) is not None and len(values) > 2:
            numbers[f"{self.name}_mean"] = (self.posterior * values).sum(axis=1)
        states = pa.DictionaryArray.from_arrays(best, list(self.states), mask=impossible)
        arrays = {name: pa.array(cells, mask=impossible) for name, cells in numbers.items()}
        return {f"{self.name}_predicted": states} | arrays

    def named(self, rows: slice) -> Iterator[dict[str, float] | None]:
        for row in self.posterior[rows].tolist():
            yield None if math.isnan(row[0]) else dict(zip(self.states, row, strict=True))


class _Answers:
    def __init__(self, targets: Sequence[_Target], cases: Cases, source: Any) -> None:
        self.targets, self.cases, self.source = targets, cases, source


class PredictResult(Result, frozen=True):
    """The probabilities stay in arrays until they are asked for in another form."""

    rows: int
    impossible: list[int]
    """The rows, counted from 0, whose known cells have probability zero."""
    answers: InstanceOf[_Answers] = Field(exclude=True, repr=False)

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def predictions(self) -> list[dict[str, dict[str, float] | None]]:
        """For each row, `{target: {state: p}}`. An impossible row has `{target: None}`."""
        return self._predictions(slice(None))

    def probabilities(self, target: str) -> Floats:
        """A row for each case and a column for each state. An impossible row is NaN."""
        for known in self.answers.targets:
            if known.name == target:
                return known.posterior
        raise InputError(f"{target!r} was not predicted", "Name it as a target.")

    def to_arrow(self) -> pa.Table:
        """The rows' own columns, as text, and then the predictions."""
        own = {column.name: text_array(column) for column in self.answers.cases.columns()}
        return pa.table(own | self._new_columns())

    def to_pandas(self) -> Any:
        """The cases with the predictions added. A pandas DataFrame keeps its index and types."""
        frame = with_columns(self.answers.source, "pandas", pa.table(self._new_columns()))
        return self.to_arrow().to_pandas() if frame is None else frame

    def to_polars(self) -> Any:
        """The cases with the predictions added."""
        import polars

        frame = with_columns(self.answers.source, "polars", pa.table(self._new_columns()))
        return polars.DataFrame(self.to_arrow()) if frame is None else frame

    def records(self) -> list[dict[str, Any]]:
        return list(self.to_arrow().to_pylist())

    def public_json(self) -> str:
        """In parts, since the dictionaries of all rows take many times the room of their text."""
        parts = (slice(start, start + _JSON_ROWS) for start in range(0, self.rows, _JSON_ROWS))
        texts = (json.dumps(self._predictions(rows), separators=(",", ":"))[1:-1] for rows in parts)
        head = self.model_dump_json(exclude={"predictions"})[:-1]
        return f'{head},"predictions":[{",".join(texts)}]}}'

    def report(self) -> Report:
        new = self._new_columns()
        del new["impossible"]
        if len(new) > _MOST_COLUMNS_SHOWN:
            new = {name: cells for name, cells in new.items() if not name.startswith("P(")}
        shown = pa.table(new)[:_ROWS_SHOWN].to_pylist()
        yield ReportTable(["row", *new], [(n, *row.values()) for n, row in enumerate(shown, 1)])
        yield ""
        cut = f" The first {_ROWS_SHOWN} are shown; -o writes all." * (self.rows > _ROWS_SHOWN)
        yield f"Predicted {counted(self.rows, 'row')}.{cut}"

    def _predictions(self, rows: slice) -> list[dict[str, dict[str, float] | None]]:
        names = [target.name for target in self.answers.targets]
        by_row = zip(*(target.named(rows) for target in self.answers.targets), strict=True)
        return [dict(zip(names, row, strict=True)) for row in by_row]

    def _new_columns(self) -> dict[str, pa.Array]:
        impossible = np.isnan(self.answers.targets[0].posterior[:, 0])
        columns = (target.columns(impossible).items() for target in self.answers.targets)
        new = {name: cells for of_target in columns for name, cells in of_target}
        return new | {"impossible": pa.array(impossible)}


def run_predict(network: Network, cases: Cases, spec: PredictSpec, source: Any) -> PredictResult:
    from bnfarm.inference.prediction import posteriors  # Loads Numba.

    if not (targets := network.indices(spec.target)):
        raise InputError("there is nothing to predict", "Name a target.")
    found = posteriors(network, cases.data, targets)
    impossible = np.flatnonzero(np.isnan(found[0][:, 0])).tolist()
    warn_of_impossible(impossible)
    named = list(map(_Target, spec.target, (network.labels[v] for v in targets), found))
    answers = _Answers(named, cases, source)
    return PredictResult(rows=cases.data.rows, impossible=impossible, answers=answers)
