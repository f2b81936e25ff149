"""The examples in the docs run, and their links lead somewhere."""

import doctest
import re
import shutil

import pytest

from bnfarm.model import network
from tests.farm_support import Cluster
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(examples(page))
    with Cluster(tmp_path / "farm") as cluster:
        if re.search(r"Farm\(|farm=|detach=", code):
            cluster.serve("--workers=1")
            monkeypatch.setenv("BNFARM_FARM", cluster.address)
            monkeypatch.setenv("BNFARM_TOKEN_FILE", str(cluster.token_file))
        exec(compile(code, page.name, "exec"), {"__name__": "example"})


def test_the_docstring_example_holds():
    outcome = doctest.testmod(network)
    assert outcome.attempted > outcome.failed == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
