"""Each feature as a Python call, as a command, and as its peers do it. See `everything`."""

import json
import math
import runpy
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas
import pyagrum

import bnfarm
from benchmarks import k2
from benchmarks.explanations import pyagrum_seconds
from benchmarks.harness import MATERIAL, RSCRIPT, timed
from benchmarks.inference import ENGINES
from bnfarm.learning.fitness import FITNESSES, ais, forward
from bnfarm.model.dataset import MISSING
from bnfarm.search.explanations import SEARCHES

SAMPLES, EVALUATIONS, RESAMPLES, K = 100_000, 5000, 10, 10

_R_PROGRAM = """suppressMessages(library(bnlearn))
net <- read.bif("net.bif"); data <- read.csv("{table}", colClasses = "factor")
evidence <- list({evidence}); times <- c()
while (length(times) < 5 && sum(times) < 1) {{
  start <- Sys.time(); found <- {call}; times <- c(times, as.numeric(Sys.time() - start, "secs"))
}}
cat(min(times))"""


@dataclass
class Feature:
    name: str
    call: Callable[..., object]
    words: list[object]
    peers: Callable[[object], dict[str, float]]
    """The seconds of each peer that does the same work, given our result."""
    is_job: bool = False


class Problem:
    """A random network, cases from it, and a query on it, saved in a folder."""

    def __init__(self, folder, variables, rows, explained, ordered):
        folder.mkdir()
        self.folder, self.ordered = folder, ordered
        self.network = bnfarm.generate(variables=variables, states=3, max_parents=3, seed=variables)
        self.data = bnfarm.sample(self.network, rows, seed=1)
        names = np.random.default_rng(2).permutation(self.network.variables).tolist()
        self.evidence, self.over = dict.fromkeys(names[:4], "s0"), names[4 : 4 + explained]
        blank = np.random.default_rng(3).random(self.data.codes.shape) < 0.05
        codes = np.where(blank, MISSING, self.data.codes)[:, : rows // 4]
        self.gaps = bnfarm.Dataset(self.data.names, self.data.labels, codes)
        bnfarm.write_network(self.network, folder / "net.bif")
        bnfarm.write_data(self.data, folder / "cases.csv")
        bnfarm.write_data(self.gaps, folder / "gaps.csv")
        self.model = bnfarm.to_pyagrum(self.network)
        self.findings = [f"-e{name}={state}" for name, state in self.evidence.items()]

    def bnlearn(self, call, table="cases.csv"):
        evidence = ", ".join(f"{name} = '{state}'" for name, state in self.evidence.items())
        program = _R_PROGRAM.format(call=call, table=table, evidence=evidence)
        return float(subprocess.check_output([RSCRIPT, "-e", program], cwd=self.folder))

    @cached_property
    def k2_seconds(self):
        """What one ordering costs somebody who puts pyAgrum's K2 in a search of their own."""
        ordering = np.random.default_rng(0).permutation(len(self.data.names))[None]
        return seconds(k2.peer_graphs, k2.peer_learner(self.data), ordering)

    def posteriors(self, engine):
        engine.setEvidence(self.evidence)
        engine.makeInference()
        return [engine.posterior(name) for name in self.network.names]

    def weighting_seconds(self, samples):
        """bnlearn only draws the samples, and has no adaptive method."""
        return self.bnlearn(
            f"cpdist(net, nodes = names(net), evidence, method = 'lw', n = {samples})"
        )

    def fitness_seconds(self, name):
        """And the inference for one graph, taken to be the true one, which is sparser."""
        if name == "forward":
            return self.bnlearn(f"rbn(net, {forward.SAMPLES})")
        cases = len(FITNESSES[name](self.data, seed=0, prior=1.0, observe=()).cases)
        if name == "ais":
            return cases * self.weighting_seconds(ais.SAMPLES)
        return cases * min(seconds(self.posteriors, engine(self.model)) for engine in ENGINES)

    @cached_property
    def joint_seconds(self):
        """What one p(x, e) costs in pyAgrum."""
        found = bnfarm.explain(self.network, self.evidence, self.over, k=5).explanations
        rows = [[one.assignment[name] for name in self.over] for one in found]
        query = {"network": self.folder / "net.bif", "evidence": self.evidence}
        return pyagrum_seconds(query | {"explain": self.over}, rows, [e.log_joint for e in found])


def seconds(function, *arguments, **keywords):
    return timed(partial(function, *arguments, **keywords), repeats=5, enough=1)[0]


def features(problem) -> Iterator[Feature]:
    for group in (_files, _queries, _learning, _explanations):
        yield from group(problem)


def _files(p):
    bif, csv, out = p.folder / "net.bif", p.folder / "cases.csv", p.folder / "out.bif"
    yield Feature(
        "read BIF",
        partial(bnfarm.read_network, bif),
        ["convert", bif, "out.uai"],
        lambda _: {"pyAgrum": seconds(pyagrum.loadBN, str(bif))},
    )
    yield Feature(
        "write BIF",
        partial(bnfarm.write_network, p.network, out),
        ["convert", bif, out],
        lambda _: {"pyAgrum": seconds(p.model.saveBIF, str(out))},
    )
    yield Feature(
        "read CSV",
        partial(bnfarm.read_data, csv),
        ["learn", csv, "--max-parents", 0],
        lambda _: {"pandas": seconds(pandas.read_csv, csv, dtype="category")},
    )
    yield Feature(
        "sample",
        partial(bnfarm.sample, p.network, p.data.rows),
        ["sample", bif, "-n", p.data.rows, "-o", "out.csv"],
        lambda _: {"bnlearn": p.bnlearn(f"rbn(net, {p.data.rows})")},
    )
    yield Feature(
        "score",
        partial(bnfarm.score, p.network, p.data),
        ["score", bif, csv],
        lambda _: {"bnlearn": p.bnlearn("score(bn.net(net), data, type = 'bic')")},
    )


def _queries(p):
    # The same network with its variables in another order, so that no clique tree is at hand.
    nodes = p.network.nodes
    strangers = [bnfarm.Network(nodes[turn:] + nodes[:turn]) for turn in range(1, 9)]
    words = ["query", "net.bif", *p.findings, "--workers", 1]
    yield Feature(
        "query ls, first",
        lambda: bnfarm.query(strangers.pop(), p.evidence, workers=1),
        words,
        lambda _: {"pyAgrum": min(seconds(lambda e=e: p.posteriors(e(p.model))) for e in ENGINES)},
    )
    yield Feature(
        "query ls, again",
        partial(bnfarm.query, p.network, p.evidence, workers=1),
        words,
        lambda _: {"pyAgrum": min(seconds(p.posteriors, engine(p.model)) for engine in ENGINES)},
    )
    weighting = partial(p.weighting_seconds, SAMPLES)
    peers = {
        "lw": weighting,
        "ais": weighting,
        "forward": partial(p.bnlearn, f"rbn(net, {SAMPLES})"),
    }
    for method, peer in peers.items():
        yield Feature(
            f"query {method}",
            partial(bnfarm.query, p.network, p.evidence, method=method, samples=SAMPLES, workers=1),
            [*words, "--method", method, "--samples", SAMPLES],
            lambda _, peer=peer: {"bnlearn": peer()},
        )


def _job(name, function, arguments, words, peers, **options):
    flags = [word for option, value in options.items() for word in (f"--{option}", value)]
    call = partial(function, *arguments, workers=1, **options)
    return Feature(name, call, [*words, *flags, "--workers", 1], peers, is_job=True)


def _learning(p):
    def job(name, peers, data=p.data, table="cases.csv", **options):
        return _job(f"learn {name}", bnfarm.learn, [data], ["learn", table], peers, **options)

    def by_orderings(result):
        return {"pyAgrum K2, scaled": result.evaluations * p.k2_seconds}

    yield job("auto", lambda _: {"bnlearn tabu": p.bnlearn("tabu(data)")})
    for search in ("ga", "eda"):
        yield job(search, by_orderings, search=search, evaluations=1000)
    for fitness in FITNESSES:

        def with_inference(result, fitness=fitness):
            each = p.k2_seconds + p.fitness_seconds(fitness)
            return {"K2 and inference, scaled": result.evaluations * each}

        yield job(f"ga, {fitness}", with_inference, search="ga", fitness=fitness, evaluations=40)
    resampled = f"boot.strength(data, R = {RESAMPLES}, algorithm = 'hc')"
    yield job("bootstrap", lambda _: {"bnlearn hc": p.bnlearn(resampled)}, bootstrap=RESAMPLES)
    em = "structural.em(data, fit = 'bayes', impute = 'parents')"
    yield job("with gaps", lambda _: {"bnlearn": p.bnlearn(em, "gaps.csv")}, p.gaps, "gaps.csv")
    for search, count in zip(("exhaustive", "exact"), p.ordered, strict=True):
        few = bnfarm.Dataset(p.data.names[:count], p.data.labels[:count], p.data.codes[:count])
        bnfarm.write_data(few, p.folder / f"{search}.csv")

        def all_orderings(_, few=few, count=count):
            each = seconds(k2.peer_graphs, k2.peer_learner(few), np.arange(count)[None])
            return {"pyAgrum K2, scaled": each * math.factorial(count)}

        peers = all_orderings if search == "exhaustive" else lambda _: {}
        yield job(search, peers, few, f"{search}.csv", search=search)


def _explanations(p):
    def job(search, peers, over=p.over):
        words = ["explain", "net.bif", *p.findings, "--over", ",".join(over)]
        arguments = [p.network, p.evidence, over]
        return _job(
            f"explain {search}", bnfarm.explain, arguments, words, peers, search=search, k=K
        )

    def by_joints(result):
        return {"pyAgrum p(x, e), scaled": result.evaluations * p.joint_seconds}

    def baseline(_):
        module = runpy.run_path(str(MATERIAL / "explain" / "baseline.py"))
        net = module["Net"](p.folder / "net.bif")
        query = module["decode"](net, {"evidence": p.evidence, "explain": p.over})
        return {"NumPy baseline": seconds(module["solve"], net, *query, K)}

    yield job("auto", baseline)
    yield job("exact", baseline)
    for search in SEARCHES:
        yield job(search, by_joints)
    yield job("exhaustive", by_joints, p.over[:12])

    evidence = ", ".join(f'{name} = "{state}"' for name, state in p.evidence.items())
    (spec := p.folder / "study.toml").write_text(
        f"populations = [100]\nrepeats = 5\nevaluations = {EVALUATIONS}\n[[experiments]]\n"
        f'name = "q"\nnetwork = "net.bif"\nevidence = {{ {evidence} }}\nover = {json.dumps(p.over)}'
    )
    yield _job(
        "study",
        bnfarm.study,
        [spec],
        ["study", spec],
        lambda result: {"pyAgrum p(x, e), scaled": result.runs * EVALUATIONS * p.joint_seconds},
    )
