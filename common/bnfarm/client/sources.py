"""From what users pass, as paths or as objects, to checked jobs. The CLI and the API share it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bnfarm.errors import InputError
from bnfarm.formats import networks
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.job import SPECS, Job
from bnfarm.model.comparison import check_comparable, compare
from bnfarm.model.dataset import Dataset
from bnfarm.model.domain import Domain
from bnfarm.model.markov import ONLY_QUESTIONS, MarkovModel, Model
from bnfarm.model.network import Network

if TYPE_CHECKING:
    from bnfarm.formats.tables import TableOptions
    from bnfarm.jobs.learn.spec import LearnResult

NetworkSource = Network | str | os.PathLike[str]
ModelSource = NetworkSource | MarkovModel
DataSource = Any
"""A `Dataset`, a path, or a pandas or polars DataFrame."""
Findings = Mapping[str, Any]


def as_findings(evidence: Findings | None) -> dict[str, str]:
    if evidence is None:
        return {}
    if not hasattr(evidence, "items"):
        raise InputError("the evidence must map variables to states", "Give {'smoke': 'yes'}.")
    return {str(name): str(state) for name, state in evidence.items()}


def as_network(source: ModelSource) -> Network:
    if isinstance(source, Network):
        return source
    if isinstance(source, MarkovModel):
        raise InputError("this is a Markov model, which has no arcs", ONLY_QUESTIONS)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"a {type(source).__name__} is neither a network nor a path",
            "Give its .network."
            if hasattr(source, "network")
            else "Convert it with bnfarm.from_pgmpy, from_pyagrum or from_networkx.",
        )
    return networks.read_network(Path(source))


def as_model(source: ModelSource) -> Model:
    if isinstance(source, str | os.PathLike):
        return networks.read_model(Path(source))
    return source if isinstance(source, MarkovModel) else as_network(source)


def as_dataset(source: DataSource, options: "TableOptions", like: Domain | None = None) -> Dataset:
    from bnfarm.formats.tables import read_table

    if not isinstance(source, Dataset):
        return read_table(source, options, like)
    if options.model_fields_set:
        raise InputError(
            f"{', '.join(sorted(options.model_fields_set))} cannot change a table that is read",
            "Pass it to read_data instead.",
        )
    return source if like is None else source.aligned(like)


def learn_job(
    data: DataSource, options: dict[str, Any], reference: Network | None, detach: bool
) -> Job:
    """The reference is checked now, so that a long search is not in vain."""
    from bnfarm.formats.tables import TableOptions

    if detach and reference is not None:
        raise InputError("a detached job takes no reference", "Compare its network when it ends.")
    reading = TableOptions.take(options)
    spec = SPECS["learn"](**options)
    spec.warn_of_unused()
    dataset = as_dataset(data, reading)
    if reference is not None:
        check_comparable(dataset, reference)
    return Job(spec, Inputs(data=dataset))


def with_comparison(result: "LearnResult", reference: Network | None) -> "LearnResult":
    if reference is None:
        return result
    return result.model_copy(update={"comparison": compare(result.network, reference)})


def explain_job(network: ModelSource, options: dict[str, Any]) -> Job:
    spec = SPECS["explain"](**options)
    spec.warn_of_unused()
    return Job(spec, Inputs((as_model(network),)))
