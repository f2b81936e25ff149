"""Using a network on a table of cases."""

from typing import Any

from bnfarm.api.keywords import keywords
from bnfarm.client.sources import DataSource, NetworkSource, as_network
from bnfarm.direct.predict import PredictResult, PredictSpec, run_predict
from bnfarm.direct.validate import ValidateSpec, run_validate
from bnfarm.formats.tables import TableOptions
from bnfarm.formats.tables.cases import read_cases
from bnfarm.learning.validation import ValidateResult


@keywords(PredictSpec, TableOptions)
def predict(network: NetworkSource, cases: DataSource, **options: Any) -> PredictResult:
    """The posterior of each target in each row, given the row's other known cells."""
    network, spec = as_network(network), PredictSpec.take(options)
    network.indices(spec.target)
    reading = TableOptions(**options)
    read = read_cases(cases, reading, network, unread=spec.target, every_row=True)
    return run_predict(network, read, spec, cases)


@keywords(ValidateSpec, TableOptions)
def validate(network: NetworkSource, cases: DataSource, **options: Any) -> ValidateResult:
    """How well a network, with its own probabilities, predicts some cases."""
    network, spec = as_network(network), ValidateSpec.take(options)
    network.indices(spec.target)
    read = read_cases(cases, TableOptions(**options), network, outcomes=spec.target)
    return run_validate(network, read.data, spec)
