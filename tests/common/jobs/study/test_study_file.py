import json
import shutil
import subprocess
import sys

import pytest

from bnfarm.errors import InputError
from bnfarm.jobs.job import Job
from bnfarm.jobs.study.file import read_study
from tests.support import ASIA, ROOT

EXAMPLE = ROOT / "examples" / "study.toml"
ON_ASIA = '[[experiments]]\nnetwork = "nets/asia.bif"\n'
QUERY = {"network": "asia.bif", "evidence": {"xray": "yes"}, "explain": ["tub", "lung"], "top": []}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "nets").mkdir()
    shutil.copy(ASIA, tmp_path / "nets")
    for name, text in {
        "nets/cough.json": json.dumps(QUERY),
        "astray.json": json.dumps(QUERY),
        "broken.json": "{\n,}",
        "list.json": "[]",
        "odd.json": json.dumps({"evidence": ["xray"], "explain": None}),
    }.items():
        (tmp_path / name).write_text(text)

    def read(text, encoding="utf-8"):
        (tmp_path / "spec.toml").write_bytes(text.encode(encoding))
        return read_study(tmp_path / "spec.toml")

    return read


def test_the_defaults_are_the_papers_grid(read):
    spec = read(ON_ASIA).spec
    assert (spec.grid, spec.repeats, spec.evaluations) == ((1, 4, 8), 50, 5000)
    assert spec.checkpoints == list(range(500, 5001, 500))


def test_experiments_come_from_the_file_or_a_query_and_share_networks(read):
    job = read(
        f'{ON_ASIA}evidence = {{ dysp = "no" }}\nover = "smoke, bronc"\n'
        '[[experiments]]\nquery = "nets/cough.json"\n'
        '[[experiments]]\nname = "made"\ngenerate = { variables = 9 }\n'
        f'{ON_ASIA}query = "astray.json"\nover = ["asia"]\n'
    )
    assert [tuple(e.model_dump().values()) for e in job.spec.experiments] == [
        ("1", 0, {"dysp": "no"}, ("smoke", "bronc")),
        ("cough", 0, {"xray": "yes"}, ("tub", "lung")),
        ("made", 1, {}, None),
        ("astray", 0, {"xray": "yes"}, ("asia",)),
    ]
    assert [len(network.names) for network in job.inputs.networks] == [8, 9]
    assert Job.from_bytes(job.to_bytes()) == job
    assert b"nets" not in job.to_bytes()


def test_a_file_from_notepad_with_single_values_is_read(read):
    text = f'searches = "GA"\npopulations = 30\n{ON_ASIA}'.replace("\n", "\r\n")
    spec = read(text, "utf-8-sig").spec
    assert (spec.searches, spec.populations) == (("ga",), (30,))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "spec.toml: the study lists no experiments"),
        ("[experiments]\n", "double brackets"),
        ("[[experiment]]\n", "Did you mean 'experiments'"),
        ("\nsearches = [ga]", r"spec.toml: this is not valid TOML.*line 2.*quotes"),
        ('network = "a.bif"', "network belongs to an experiment"),
        (f"{ON_ASIA}repeats = 3", "repeats belongs to the whole study. Move it above"),
        (f"repeat = 3\n{ON_ASIA}", "Did you mean 'repeats'"),
        (f"repeats = 0\n{ON_ASIA}", "repeats cannot be 0"),
        (f"repeats = 1000000\n{ON_ASIA}", "32,000,000 runs; the limit"),
        (f"populations = [50, 1]\n{ON_ASIA}", "populations cannot be 1"),
        (f"populations = [50, 50]\n{ON_ASIA}", "population 50 is listed twice"),
        (f"searches = []\n{ON_ASIA}", "searches cannot be"),
        (f'searches = ["mimc"]\n{ON_ASIA}', "Did you mean 'mimic'"),
        (f'{ON_ASIA}name = "a"\n' * 2, "experiment a is listed twice"),
        (f'{ON_ASIA}evidnce = {{ xray = "yes" }}', "in experiment 1, .*Did you mean 'evidence'"),
        (f'{ON_ASIA}evidence = {{ xray = "yse" }}', "spec.toml: in experiment 1, xray has no"),
        (f"{ON_ASIA}evidence = {{ xray = true }}", "evidence.xray cannot be True"),
        (f'{ON_ASIA}evidence = {{ tub = "no" }}\nover = ["tub"]', "both observed and explained"),
        (f"{ON_ASIA}over = []", "nothing to explain"),
        (f"{ON_ASIA}generate = {{}}", "exactly one network"),
        ("[[experiments]]", "exactly one network"),
        ("[[experiments]]\ngenerate = { variable = 3 }", "Did you mean 'variables'"),
        ('[[experiments]]\nnetwork = "gone.bif"', "gone.bif: in experiment 1, cannot read"),
        ('[[experiments]]\nquery = "astray.json"', "asia.bif is not beside the query"),
        (f'{ON_ASIA}query = "gone.json"', "gone.json: .*cannot read"),
        (f'{ON_ASIA}query = "broken.json"', "broken.json: .*not valid JSON.*line 2"),
        (f'{ON_ASIA}query = "list.json"', "list.json: .*must be an object"),
        (f'{ON_ASIA}query = "odd.json"', "odd.json: .*evidence cannot be"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_reading_the_example_needs_no_numba():
    code = (
        "import sys; from bnfarm.jobs.study.file import read_study; "
        "read_study(sys.argv[1]); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, EXAMPLE]).returncode == 0
