"""An option that has no effect is warned of, once, and only where a user gives it."""

import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import bnfarm
from bnfarm.client.placement import Placement
from bnfarm.client.sources import learn_job
from bnfarm.jobs.job import Job
from tests.farm_support import fixed_part
from tests.support import ASIA, BNFARM

pytestmark = pytest.mark.filterwarnings("error::bnfarm.InputWarning")

CASES = bnfarm.sample(ASIA, 1000, seed=2)
FRAME = bnfarm.to_pandas(CASES)
ORDERING = list(CASES.names)

learn = partial(bnfarm.learn, CASES)
explain = partial(bnfarm.explain, ASIA, {"dysp": "yes"}, k=3)
query = partial(bnfarm.query, ASIA, {"dysp": "yes"})
score = partial(bnfarm.score, ASIA, CASES)


@pytest.mark.parametrize(
    ("call", "others", "option", "value", "owner"),
    [
        (learn, {}, "ess", 10, "the score bdeu"),
        (learn, {}, "cull_rate", 0.6, "the search ga"),
        (learn, {"search": "eda", "evaluations": 300}, "mutation_rate", 0.1, "the search ga"),
        (learn, {"search": "exact"}, "population", 7, "the searches auto, memetic, ga"),
        (learn, {"search": "exhaustive"}, "population", 7, "the searches auto"),
        (learn, {"search": "exact"}, "evaluations", 1, "the searches .*exhaustive"),
        (learn, {"ordering": ORDERING}, "evaluations", 9, "the searches auto"),
        (learn, {}, "token_file", "token", "a farm"),
        (partial(bnfarm.learn, FRAME), {}, "separator", ";", "a text file"),
        (partial(bnfarm.learn, FRAME), {}, "header", 0, "a text file or a workbook"),
        (explain, {"search": "ga", "evaluations": 40}, "radius", 3, "the search blanket-ga"),
        (explain, {"search": "exhaustive"}, "population", 7, "the searches hybrid"),
        (explain, {"search": "exact"}, "evaluations", 1, "the searches hybrid.*exhaustive"),
        (query, {}, "samples", 10, "the methods ais"),
        (score, {"score": "k2"}, "ess", 10, "the score bdeu"),
    ],
)
def test_an_option_that_changes_nothing_is_warned_of_once(call, others, option, value, owner):
    with pytest.warns(bnfarm.InputWarning, match=f"{option} has no effect.*with {owner}") as heard:
        result = call(**others, **{option: value})
    assert len(heard) == 1
    assert fixed_part(result) == fixed_part(call(**others))


@pytest.mark.parametrize(
    ("call", "options"),
    [
        (learn, {"score": "bdeu", "ess": 10, "population": 4, "evaluations": 4, "workers": 1}),
        (learn, {"search": "ga", "cull_rate": 0.6, "mutation_rate": 0.1, "evaluations": 20}),
        (learn, {"fitness": "ls", "cull_rate": 0.6, "evaluations": 5}),
        (learn, {"search": "exact", "population": None}),
        (learn, {"executor": ThreadPoolExecutor(1), "workers": 1}),
        (explain, {"search": "blanket-ga", "radius": 2, "population": 10, "evaluations": 20}),
        (query, {"method": "lw", "samples": 5000}),
    ],
)
def test_an_option_in_its_place_is_not(call, options):
    with warnings.catch_warnings(record=True, action="always") as heard:
        call(**options)
    assert not heard


@pytest.mark.parametrize("place", [{"farm": "127.0.0.1:1"}, {"detach": True}, {"dask": "x"}])
def test_workers_are_for_this_process(place):
    with pytest.warns(bnfarm.InputWarning, match="workers has no effect.*in this process"):
        Placement(workers=2, **place).warn_of_unused()


def test_files_warn_of_what_their_format_lacks(tmp_path):
    bnfarm.write_data(CASES, tmp_path / "cases.csv")
    with pytest.warns(bnfarm.InputWarning, match="sheet has no effect.*a workbook"):
        bnfarm.read_data(tmp_path / "cases.csv", sheet="first", separator=",")
    with pytest.warns(bnfarm.InputWarning, match=r"reference has no effect.*\.svg"):
        bnfarm.write_network(ASIA, tmp_path / "asia.net", reference=ASIA)


def test_a_stored_job_lists_every_option_and_warns_of_none():
    packed = learn_job(CASES, {}, None, detach=False).to_bytes()
    with warnings.catch_warnings(record=True, action="always") as heard:
        assert {"ess", "cull_rate"} <= Job.from_bytes(packed).spec.model_fields_set
    assert not heard


def test_a_command_warns_once_and_not_of_its_environment(monkeypatch):
    monkeypatch.setenv("BNFARM_TOKEN_FILE", "token")
    words = [*BNFARM, "explain", str(ASIA), "--radius", "2"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert [line for line in done.stderr.splitlines() if "Warning" in line] == [
        "Warning: the option radius has no effect here. It belongs with the search blanket-ga."
    ]
