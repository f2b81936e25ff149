import sys
from xml.etree import ElementTree

import pytest

from bnfarm.errors import InputError
from bnfarm.jobs.learn.spec import ArcStrength, Histogram, LearnResult
from bnfarm.jobs.loop import Progress
from bnfarm.plots import check_plottable, plot_result
from tests.result_samples import study_result

AWKWARD = r"$\oops$ <b>"


def learned(**fields):
    return LearnResult.model_construct(fitness=-10.5, evaluations=1200, proved=False, **fields)


@pytest.fixture
def texts(tmp_path):
    def plot(result, curve=()):
        plot_result(result, tmp_path / "plot.svg", curve)
        return {
            text.text for text in ElementTree.parse(tmp_path / "plot.svg").iterfind(".//{*}text")
        }

    return plot


def test_convergence_has_a_panel_for_each_phase_with_a_fitness(texts):
    curve = [
        Progress("starting"),
        Progress("by score", 10, None, -900.0),
        *(Progress("by ls", done, 300, best) for done, best in ((50, -3), (100, -2), (300, -2))),
    ]
    shown = texts(learned(), curve)
    assert {"Best so far: by score", "Best so far: by ls", "-2 after 100"} <= shown
    assert "Best so far: starting" not in shown


def test_a_job_that_reported_no_fitness_still_gets_a_picture(texts):
    assert "-10.5 after 1,200" in texts(learned())


def test_an_exhaustive_run_gets_its_histogram(texts):
    histogram = Histogram(edges=[-14, -12, -10], counts=[40_000, 320])
    assert {"Fitness of 40,320 orderings", "best: -10.5"} <= texts(learned(histogram=histogram))


def test_a_study_shows_each_searchs_best_size_and_names_stay_text(texts):
    shown = texts(study_result(AWKWARD))
    assert {AWKWARD, "ga, population 50"} <= shown and "ga, population 100" not in shown


def test_a_bootstrap_lists_its_arcs(texts):
    arc = ArcStrength(parent=AWKWARD, child="B", strength=0.8, direction=0.6)
    assert f"{AWKWARD} → B" in texts(learned(strengths=[arc]))


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_suffix_chooses_the_format(tmp_path, name, start):
    plot_result(learned(), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_what_cannot_be_plotted_is_refused_beforehand(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"\.png, \.svg"):
        check_plottable(tmp_path / "plot.bif")
    with pytest.raises(InputError, match="no folder"):
        check_plottable(tmp_path / "nowhere" / "plot.png")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match="pip install matplotlib"):
        check_plottable(tmp_path / "plot.png")
