"""Predicting: quality and speed, beside scikit-learn, pyAgrum and bnlearn.

`python -m benchmarks.prediction [PART...] [TABLE...]`. The parts are predict, memory, target, folds
and quality. By default it runs all but quality, whose peers are slow.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from io import StringIO
from pathlib import Path

import numpy as np
import pandas
import pyagrum
import pyarrow
from pyagrum.skbn import createBNClassifier
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import bnfarm
from benchmarks.harness import (
    MATERIAL,
    RSCRIPT,
    data_path,
    duration,
    network_path,
    print_table,
    ratio,
    timed,
)
from benchmarks.process import BNFARM, quickest

REAL = ("german", "pima", "titanic", "wdbc", "soybean", "telco", "adult", "penguins")
SHIPPED = ("iris", "wine", "digits")
ALARM_TARGETS = ("HYPOVOLEMIA", "INTUBATION")

CROSS_VALIDATE = """
suppressMessages(library(bnlearn))
data <- read.csv(commandArgs(TRUE)[1], colClasses = "factor")
cat(system.time(bn.cv(data, "hc", k = 10, fit = "bayes"))[["user.self"]])
"""
TREE_BAYES = """
suppressMessages(library(bnlearn))
paths <- commandArgs(TRUE)
data <- read.csv(paths[1], colClasses = "factor", na.strings = character(), check.names = FALSE)
known <- seq_len(as.integer(paths[2]))
data <- data[, sapply(data, nlevels) > 1]
target <- names(data)[ncol(data)]
fitted <- bn.fit(tree.bayes(data[known, ], target), data[known, ], method = "bayes")
found <- attr(predict(fitted, data[-known, ], prob = TRUE), "prob")
write.csv(t(found), stdout(), row.names = FALSE)
"""


def rscript(code, *arguments):
    return subprocess.check_output(
        [RSCRIPT, "-e", code, *map(str, arguments)], text=True, stderr=subprocess.DEVNULL
    )


def table(name):
    """The target is the last column."""
    if name in SHIPPED:
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        return frame.sample(frac=1, random_state=0)
    return pandas.read_csv(MATERIAL / "real" / f"{name}.csv.gz", na_values=" ")


def agrum_loop(engine, cases, target):
    found, observed = [], None
    for case in cases:
        # Changing the states of the same findings is quicker, as it keeps the tree.
        (engine.updateEvidence if case.keys() == observed else engine.setEvidence)(case)
        observed = case.keys()
        found.append(engine.posterior(target).toarray().copy())
    return np.array(found)


def predict_rows():
    network = bnfarm.read_network(network_path("alarm"))
    model, whole = bnfarm.to_pyagrum(network), bnfarm.to_pandas(bnfarm.sample(network, 100_000))
    blanked = whole.mask(np.random.default_rng(0).random(whole.shape) < 0.2)
    frames = {"complete": whole, "complete, as text": whole.astype(str), "a fifth blank": blanked}
    for label, frame in frames.items():
        for target in ALARM_TARGETS:
            call = partial(bnfarm.predict, network, frame, target=target)
            call()
            ours, result = timed(call, repeats=5)
            cases = [
                row.dropna().to_dict() for _, row in frame[:400].drop(columns=target).iterrows()
            ]
            times = {}
            for kind in (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference):
                engine = kind(model)
                engine.addTarget(target)
                seconds, theirs = timed(partial(agrum_loop, engine, cases, target), enough=1)
                assert np.allclose(theirs, result.probabilities(target)[: len(cases)])
                times[kind.__name__] = seconds / len(cases)
            peer, ours = min(times, key=times.get), ours / len(frame)
            beside = f"{duration(times[peer])} ({peer})", ratio(times[peer], ours)
            yield label, target, duration(ours), *beside


def memory_rows():
    cases = bnfarm.sample(network_path("alarm"), 1_000_000)
    gaps = np.random.default_rng(0).random(cases.codes.shape, np.float32) < 0.2
    blanked = bnfarm.Dataset(cases.names, cases.labels, np.where(gaps, -1, cases.codes))
    with tempfile.TemporaryDirectory() as folder:
        for label, data in (("complete", cases), ("a fifth blank", blanked)):
            bnfarm.write_data(data, Path(folder, "cases.csv"))
            words = ["predict", network_path("alarm"), "cases.csv", "--target", ALARM_TARGETS[0]]
            run = quickest([*BNFARM, *words, "-o", "out.csv"], repeats=1, enough=1, cwd=folder)
            yield label, duration(run.seconds), f"{run.megabytes} MB"


def as_categories(frame):
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))


def target_rows(names):
    bnfarm.learn(table("titanic"), target="Survived")
    for name in names:
        frame = table(name)
        *features, target = frame
        ours, _ = timed(partial(bnfarm.learn, frame, target=target, workers=1))
        fit = HistGradientBoostingClassifier(random_state=0).fit
        theirs, _ = timed(partial(fit, as_categories(frame[features]), frame[target]))
        size = f"{len(frame):,} by {len(features)}", frame[target].nunique()
        yield name, *size, duration(ours), duration(theirs), ratio(ours, theirs)


def folds_rows():
    bnfarm.learn(data_path("child_5000"), folds=2)
    for name in ("child_5000", "insurance_5000", "alarm_10000", "hepar2_5000"):
        data = bnfarm.read_data(data_path(name))
        ours, _ = timed(partial(bnfarm.learn, data, folds=10, workers=1), repeats=1)
        theirs = float(rscript(CROSS_VALIDATE, data_path(name)))
        yield name, duration(ours), duration(theirs), ratio(theirs, ours)


def by_bnfarm(known, new, target, for_target):
    fit = bnfarm.learn(known, **{"target": target} if for_target else {})
    found = bnfarm.predict(fit.network, new, target=target).probabilities(target)
    return pandas.DataFrame(found, columns=fit.network.states(target))


def by_estimator(model, known, new, target):
    model.fit(known.drop(columns=target), known[target])
    found = model.predict_proba(new.drop(columns=target))
    return pandas.DataFrame(found, columns=list(map(str, model.classes_)))


def by_logistic_regression(known, new, target):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return by_estimator(
        make_pipeline(columns, LogisticRegression(max_iter=2000)), known, new, target
    )


def by_boosted_trees(known, new, target):
    """With early stopping, without which small tables are badly overfitted."""
    model = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
    return by_estimator(model, known, new, target)


def binned(known, new):
    """The peers get quartiles of the known rows, and a state for a gap."""
    both = pandas.concat([known, new], ignore_index=True)
    for name in known.select_dtypes("number"):
        if known[name].nunique() > 20:
            edges = np.unique(known[name].quantile([0.25, 0.5, 0.75]))
            both[name] = np.where(both[name].isna(), -1, np.searchsorted(edges, both[name]))
    return both.astype(object).fillna("gap").astype(str)


def by_bnlearn(known, new, target):
    with tempfile.TemporaryDirectory() as folder:
        binned(known, new).to_csv(path := Path(folder, "both.csv"), index=False)
        return pandas.read_csv(StringIO(rscript(TREE_BAYES, path, len(known))))


def by_pyagrum(known, new, target):
    """Its classifier refuses a state that it has not seen, so that becomes the commonest."""
    both = binned(known, new)
    known, new = both[: len(known)], both[len(known) :]
    features = [name for name in known.columns[:-1] if known[name].nunique() > 1]
    known, new = "s" + known, "s" + new
    new = new.where(
        new.isin({name: set(known[name]) for name in known}), known.mode().iloc[0], axis=1
    )
    model = createBNClassifier(learningMethod="TAN", prior="Smoothing", priorWeight=1)
    model.fit(known[features], known[target])
    network = model.model()  # A copy, which must outlive its variable.
    states = [state[1:] for state in network.variable(target).labels()]
    return pandas.DataFrame(model.predict_proba(new[features]), columns=states)


LEARNERS = {
    "bnfarm `--target`": partial(by_bnfarm, for_target=True),
    "bnfarm, default": partial(by_bnfarm, for_target=False),
    "logistic regression": by_logistic_regression,
    "boosted trees": by_boosted_trees,
    "bnlearn's TAN": by_bnlearn,
    "pyAgrum's TAN": by_pyagrum,
}


def held_out_loss(learner, frame):
    """Row i is held out in fold i % 5."""
    target, folds, total = frame.columns[-1], np.arange(len(frame)) % 5, 0.0
    for fold in range(5):
        new = frame[folds == fold]
        found = learner(frame[folds != fold], new, target)
        truth = new[target].astype(str).to_numpy()[:, None] == found.columns.to_numpy()
        total -= np.log(np.fmax((found.to_numpy() * truth).sum(axis=1), 1e-15)).sum()
    return total / len(frame)


def quality_rows(names):
    losses = {}
    for name in names:
        frame = as_categories(table(name))
        losses[name] = [held_out_loss(learner, frame) for learner in LEARNERS.values()]
        yield name, *(f"{loss:.3f}" for loss in losses[name])
        if name == REAL[-1] and set(losses) == set(REAL):
            yield (
                "**mean**",
                *(f"**{loss:.3f}**" for loss in np.mean(list(losses.values()), axis=0)),
            )


def main():
    pyagrum.setNumberOfThreads(1)
    pyarrow.set_cpu_count(1)
    threadpool_limits(1)
    warnings.simplefilter("ignore")
    names = [name for name in REAL + SHIPPED if name in sys.argv] or REAL + SHIPPED
    parts = {
        "predict": (
            "Alarm, for each row",
            ["rows", "target", "bnfarm", "pyAgrum", "ratio"],
            predict_rows,
        ),
        "memory": (
            "A million rows of Alarm, from CSV to CSV",
            ["rows", "time", "peak memory"],
            memory_rows,
        ),
        "target": (
            "Learning for a target",
            ["data", "size", "classes", "bnfarm", "boosted trees", "times as long"],
            partial(target_rows, names),
        ),
        "folds": ("Ten folds", ["data", "bnfarm", "bnlearn's bn.cv", "ratio"], folds_rows),
        "quality": ("Log loss over five folds", ["data", *LEARNERS], partial(quality_rows, names)),
    }
    for part in [part for part in parts if part in sys.argv] or list(parts)[:-1]:
        title, header, rows = parts[part]
        print_table(title, header, rows())


if __name__ == "__main__":
    main()
