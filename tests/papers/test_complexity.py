import pandas as pd
import pytest

from lsmm.papers.complexity import BASE, STEP_TIMES, complexity_figure, powers
from lsmm.study.results import read_table


def test_a_power_law_gives_its_power():
    laws = {"rows": 1, "features": 2.5}
    records = [("A", varied, size, 0.01 * size**power) for varied, power in laws.items() for size in (2, 4, 16)]
    found = powers(pd.DataFrame(records, columns=["learner", "varied", "size", "seconds"]))
    assert found.droplevel("learner").to_dict() == pytest.approx(laws)


def test_each_panel_draws_the_stored_milliseconds_of_its_own_size():
    ((_, figure, _),) = complexity_figure()
    stored = read_table(STEP_TIMES)
    for axes, varied in zip(figure.axes, BASE, strict=True):
        *measured, _ = axes.lines
        drawn = sorted(time for line in measured for time in line.get_ydata())
        assert drawn == pytest.approx(sorted(1000 * stored.loc[stored["varied"] == varied, "seconds"]))
        assert BASE[varied] in measured[0].get_xdata()
