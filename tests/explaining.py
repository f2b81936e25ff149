"""Explanation queries with brute-force answers, and a way to run them as jobs."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import strategies as st

from bnfarm.executors.local import LocalExecutor
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.explain.spec import ExplainSpec
from bnfarm.jobs.job import Job
from bnfarm.jobs.loop import run_job
from bnfarm.model.markov import MarkovModel
from bnfarm.model.network import Network, Node
from tests.support import joint_table, random_markov_model, random_network


class Case(NamedTuple):
    network: Network
    evidence: dict
    over: list
    joint: np.ndarray
    """p(x, e), with an axis for each variable of `over`."""

    def ranked(self):
        return np.sort(np.log(self.joint[self.joint > 0]))[::-1]

    def check_listed(self, result):
        """Each explanation is listed once, with its true value. Returns the values."""
        rows = [
            tuple(self.network.states(name).index(found.assignment[name]) for name in self.over)
            for found in result.explanations
        ]
        values = [found.log_joint for found in result.explanations]
        assert len(set(rows)) == len(rows)
        assert values == pytest.approx([np.log(self.joint[row]) for row in rows], abs=1e-8)
        return values


def random_case(seed, variables=7, zeros=0.0, ties=False, directed=True):
    """The evidence is possible."""
    if directed:
        network = random_network(seed, variables, zeros=zeros, ties=ties)
    else:
        network = random_markov_model(seed, variables, 3 * variables, zeros / 2, ties)
    joint, rng = joint_table(network), np.random.default_rng(seed)
    world = np.unravel_index(rng.choice(joint.size, p=joint.ravel() / joint.sum()), joint.shape)
    shuffled = rng.permutation(variables).tolist()
    explained = rng.integers(1, variables + 1)
    over, observed = shuffled[:explained], shuffled[explained : explained + rng.integers(0, 3)]
    joint = joint.transpose(shuffled)[(*[slice(None)] * explained, *(world[v] for v in observed))]
    return Case(
        network,
        {network.names[v]: network.labels[v][world[v]] for v in observed},
        [network.names[v] for v in over],
        joint.sum(axis=tuple(range(explained, joint.ndim))),
    )


cases = st.builds(
    random_case,
    st.integers(0, 10**6),
    st.integers(1, 8),
    st.sampled_from([0, 0.3]),
    st.booleans(),
    st.booleans(),
)


def spin_glass(spins, links, seed=0, ties=False):
    """Pairs that pull against each other, so that a linear programme is far from exact."""
    rng = np.random.default_rng(seed)
    pairs = list(itertools.combinations(range(spins), 2))
    scopes = [pairs[place] for place in rng.permutation(len(pairs))[:links]]
    pulls = rng.choice([-1.0, 1.0], links) if ties else rng.normal(size=links)
    tables = [np.exp([pull, -pull, -pull, pull]) for pull in pulls]
    return MarkovModel([f"V{v}" for v in range(spins)], ["ab"] * spins, scopes, tables)


def grid(side, seed=0):
    """Binary variables with the one above and the one to the left as parents: as wide as `side`."""
    rng, nodes = np.random.default_rng(seed), []
    for row, column in np.ndindex(side, side):
        here = row * side + column
        parents = [f"V{here - side}"] * (row > 0) + [f"V{here - 1}"] * (column > 0)
        table = rng.dirichlet([1, 1], 2 ** len(parents))
        nodes.append(Node(f"V{here}", ["a", "b"], table, parents))
    return Network(nodes)


def explain(network, evidence=None, over=None, *, threads=1, interrupted=lambda: False, **options):
    job = Job(ExplainSpec(evidence=evidence or {}, over=over, **options), Inputs((network,)))
    executor = LocalExecutor(job, threads)
    try:
        return run_job(job, executor, interrupted=interrupted)
    finally:
        executor.close()
