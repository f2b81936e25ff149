"""The course of a learning job: fill any gaps, find a graph, and fit its tables on all rows."""

from dataclasses import replace

from bnfarm.jobs.base import Inputs
from bnfarm.jobs.learn.incomplete import fit_with_gaps, learn_imputer
from bnfarm.jobs.learn.messages import FIT, RESAMPLE, Imputer
from bnfarm.jobs.learn.prediction import best_classifier, with_target, with_validation
from bnfarm.jobs.learn.searches import Found, GraphSearch
from bnfarm.jobs.learn.spec import (
    ArcStrength,
    LearnResult,
    LearnSpec,
    Target,
    columns_of,
    left_out_of,
)
from bnfarm.jobs.loop import Progress, Runner
from bnfarm.learning.averaging import averaged_graph, count_votes
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import topological_order
from bnfarm.model.network import Network


def plan(spec: LearnSpec, inputs: Inputs, runner: Runner) -> LearnResult:
    result = learned(spec, inputs.dataset, runner)
    if spec.target is not None:
        result = with_target(result, spec.target, runner)
    if spec.folds is not None:
        result = with_validation(result, spec, inputs.dataset, spec.folds, runner)
    return result


def learned(spec: LearnSpec, data: Dataset, runner: Runner) -> LearnResult:
    if spec.classified is not None and (classifier := best_classifier(spec, data, runner)):
        (graph, tables), score = classifier.fitted
        target = Target(name=spec.classified, classifier=True, importance={})
        found = Found(graph, topological_order(graph), classifier.trials, extras={"target": target})
        return _result(spec, data, found, Network.from_graph(data, graph, tables), score)
    imputer = None if data.complete else learn_imputer(data, runner)
    found = (_bootstrap if spec.bootstrap else _search)(spec, data, runner, imputer)
    if imputer is None:
        tables, score = runner.run_one(FIT, found.graph, None)
        network = Network.from_graph(data, found.graph, tables)
    else:
        found = replace(found, proved=False)
        network, score = fit_with_gaps(
            data, found.graph, imputer, runner, spec.score, spec.ess, spec.prior
        )
    return _result(spec, data, found, network, score)


def _result(
    spec: LearnSpec, data: Dataset, found: Found, network: Network, score: float
) -> LearnResult:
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
        columns=columns_of(data),
        left_out=left_out_of(data),
        **found.extras,
    )


def _search(spec: LearnSpec, data: Dataset, runner: Runner, imputer: Imputer) -> Found:
    return GraphSearch(spec, data, runner, imputer).find()


def _bootstrap(spec: LearnSpec, data: Dataset, runner: Runner, imputer: Imputer) -> Found:
    progress = Progress("resampling", 0, spec.bootstrap)
    resamples = runner.run_some(RESAMPLE, range(spec.bootstrap or 0), imputer, progress)
    # A search that was stopped would understate every arc, so it counts only if there is no other.
    resamples = [resample for resample in resamples if not resample.stopped] or resamples[:1]
    graphs = [resample.graph for resample in resamples]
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
    evaluations = sum(resample.evaluations for resample in resamples)
    return Found(graph, topological_order(graph), evaluations, extras=extras)
