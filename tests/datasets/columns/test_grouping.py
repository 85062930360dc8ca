"""The rows' times and groups, in training and in rows to score."""

import numpy as np
import pandas as pd
import pytest
from reader_support import read, refusal

DAYS = pd.to_datetime(["2024-01-30", "2024-02-01", "2024-01-31", "2024-02-03"])
SECONDS = [day.timestamp() for day in DAYS]


def rows(**columns):
    return pd.DataFrame({"v": [0.5, 2, 7, 3], "t": list("abab"), **columns})


@pytest.mark.parametrize(
    "form",
    [
        *(None, "%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y", "%m/%d/%y %I:%M %p", "%d.%m.%Y", "%d-%b-%y", "%b %d, %Y"),
        *("%a, %d %b %Y %H:%M:%S +0000", "%a %b %d %H:%M:%S +0000 %Y", "%A, %B %d, %Y"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"time": "day"}, {"ignore": "day"}, {"id": "day"}, {"group": "day"}])
def test_dates_give_the_times(form, options):
    table = rows(day=DAYS.strftime(form) if form else DAYS)
    data = read(table, tags="t", **options)
    assert (data.times.tolist(), data.feature_names) == (SECONDS, ["v"])
    assert read(table, data.layout, data.label_names).times.tolist() == SECONDS


@pytest.mark.parametrize(("form", "first"), [("%d/%m/%Y", "day"), ("%m/%d/%Y", "month")])
def test_dates_that_fit_both_orders_stay_close(form, first):
    days = pd.to_datetime(["2024-01-02", "2024-01-09", "2024-01-11", "2024-02-01"])
    data = read(rows(day=days.strftime(form)), tags="t", time="day")
    assert data.times.tolist() == [day.timestamp() for day in days]
    assert f"with the {first} first" in data.notices


def test_numbers_are_times_only_if_named():
    assert read(rows(week=[3, 3, 4, 5]), tags="t").times is None
    data = read(rows(week=["3", "", "4", "5"]), tags="t", time="week")
    np.testing.assert_array_equal(data.times, [3, np.nan, 4, 5])
    assert data.feature_names == ["v"]
    assert read(rows(week=[3, 3, 4, 5]), tags="t", time="week", numeric="week").feature_names == ["v", "week"]
    assert "'soon' in 'week' is not a time" in refusal(rows(week=["3", "soon", "4", "5"]), tags="t", time="week")


def test_rows_to_score_have_the_groups_of_training():
    data = read(rows(site=list("nnss")), tags="t", group="site")
    groups = read(rows(site=["n", "N", "", ""]), data.layout, data.label_names).groups
    assert (groups[0] == groups[1], len(set(groups))) == (True, 3)
    assert read(rows(), data.layout, data.label_names).groups is None


def test_of_several_dates_the_closest_are_the_times():
    born = pd.to_datetime(["1960-05-01", "1999-02-11", "1985-07-30", "1971-12-03"])
    closed = [*(DAYS[:2] + pd.Timedelta("1D")), None, None]
    table = rows(born=born, exported=DAYS[[3] * 4], closed=closed, day=DAYS)
    assert read(table, tags="t").times.tolist() == SECONDS
