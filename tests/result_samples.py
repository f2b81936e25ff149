"""Made-up results, for the tests of code that only shows them."""

from bnfarm.jobs.study.spec import MASSES, Cell, CurvePoint, Spread, StudyResult


def study_result(experiment):
    """The GA at two population sizes, of which 50 is the better."""

    def cell(population, mean):
        curve = [
            CurvePoint(evaluations=500 * n, **dict.fromkeys(MASSES, mean * n / 2)) for n in (1, 2)
        ]
        masses = dict.fromkeys(MASSES, Spread(mean=mean, deviation=2))
        labels = {"experiment": experiment, "search": "ga", "unit": "% of exact"}
        return Cell(population=population, runs=3, curve=curve, **labels, **masses)

    return StudyResult(runs=6, references=[], cells=[cell(50, 90), cell(100, 80)])
