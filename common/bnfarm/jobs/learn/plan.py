"""The course of a learning job: fill any gaps, find a graph, and fit its tables on all rows."""

from dataclasses import replace

import numpy as np

from bnfarm.jobs.base import Inputs
from bnfarm.jobs.codec import unpack
from bnfarm.jobs.learn.incomplete import find_filler, fit_with_gaps, unpack_estimate
from bnfarm.jobs.learn.rows import graph_row, row_graph
from bnfarm.jobs.learn.searches import Finder, Found
from bnfarm.jobs.learn.spec import ArcStrength, Column, LearnResult, LearnSpec
from bnfarm.jobs.loop import Progress, Runner
from bnfarm.jobs.tasks import Batch
from bnfarm.learning.averaging import averaged_graph, count_votes
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import topological_order
from bnfarm.model.network import Network


def plan(spec: LearnSpec, inputs: Inputs, runner: Runner) -> LearnResult:
    data = inputs.dataset
    filler = find_filler(data, runner)
    found = (_bootstrap if spec.bootstrap else _search)(spec, data, runner, filler)
    if data.complete:
        (score,), _, (record,) = runner.run(Batch("fit", graph_row(found.graph)[None]))
        network = Network.from_graph(data, *unpack_estimate(data, record))
    else:
        found = replace(found, proved=False)
        network, score = fit_with_gaps(
            data, found.graph, filler, runner, spec.score, spec.ess, spec.prior
        )
    return LearnResult(
        network=network,
        variables=data.variables,
        arcs=network.arcs,
        ordering=[data.names[variable] for variable in found.ordering],
        score=score,
        fitness=score if found.fitness is None else found.fitness,
        evaluations=found.evaluations,
        proved=found.proved,
        max_parents=spec.parent_limit(data),
        rows=data.rows,
        columns=_columns(data),
        left_out={note.name: note.left_out for note in data.notes if note.left_out},
        **found.extras,
    )


def _search(spec: LearnSpec, data: Dataset, runner: Runner, filler: bytes) -> Found:
    return Finder(spec, data, runner, filler).find()


def _bootstrap(spec: LearnSpec, data: Dataset, runner: Runner, filler: bytes) -> Found:
    batch = Batch("resample", np.arange(spec.bootstrap or 0)[:, None], filler)
    answer = runner.run_some(batch, Progress("resampling", 0, spec.bootstrap))
    graphs = [row_graph(unpack(record)["graph"]) for record in answer.records]
    constraints, names = spec.constraints(data), data.names
    graph = averaged_graph(graphs, constraints, data.arities, spec.parent_limit(data))
    strengths = []
    for parent, child, strength, direction in count_votes(graphs, constraints):
        if child in graph[parent]:
            parent, child, direction = child, parent, 1 - direction
        strengths.append(
            ArcStrength(
                parent=names[parent], child=names[child], strength=strength, direction=direction
            )
        )
    extras = {"resamples": len(graphs), "strengths": strengths}
    return Found(graph, topological_order(graph), int(answer.values.sum()), extras=extras)


def _columns(data: Dataset) -> dict[str, Column]:
    edges = {note.name: list(note.edges) for note in data.notes}
    columns = {}
    for name in data.names:
        counts = data.counts(name)
        missing = data.rows - sum(counts.values())
        columns[name] = Column(counts=counts, missing=missing, edges=edges.get(name, []))
    return columns
