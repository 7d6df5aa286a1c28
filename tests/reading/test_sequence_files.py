"""Reading histories and times, and writing sequences."""

import csv
import json
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

import utilmine as um
from tests.reading.helpers import longest, moments, read

MOMENTS = [datetime(2024, 1, 31, 9, 5), datetime(2024, 2, 1, 0, 30), datetime(2024, 12, 3, 13, 0)]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%-m/%-d/%Y %-I:%M %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y, %H.%M",
        "%d-%b-%y %H:%M",
        "%a, %d %B %Y %H:%M:%S GMT",
        "%b %-d, %Y at %I:%M%p",
    ],
)
def test_dates_as_people_write_them(spelling):
    assert moments([f"{moment:{spelling}}" for moment in MOMENTS]) == MOMENTS


def test_mixed_spellings_and_zones():
    times = ["2024-03-31T01:30+01:00", "2024-03-31 03:15:00.25+0200", "1 Apr 2024"]
    assert moments(times) == [
        datetime(2024, 3, 31, 0, 30),
        datetime(2024, 3, 31, 1, 15, 0, 250_000),
        datetime(2024, 4, 1),
    ]


@pytest.mark.parametrize(
    ("times", "time_format", "first"),
    [
        (["01/02/2024", "03/02/2024"], "%d/%m/%Y", datetime(2024, 2, 1)),
        (["24-02-13", "24-03-15"], "%y-%m-%d", datetime(2024, 2, 13)),
    ],
)
def test_an_ambiguous_column_needs_a_format(times, time_format, first):
    with pytest.raises(um.InputError, match=f"Row 1.*{times[0]}.*`time_format`"):
        read(times)
    assert moments(times, time_format=time_format)[0] == first


@pytest.mark.parametrize(
    ("times", "options", "words"),
    [
        (["31/01/2024", "01/31/2024", "30/01/2024"], {}, "Row 2.*like the rest"),
        (["2024-02-03", "2024-02-30"], {}, "Row 2.*2024-02-30"),
        (["2024-02-03 10:61"], {}, "10:61"),
        (["soon"], {}, "'soon'.*`time_format`"),
        (["03.02.2024", "02/25/2024"], {"time_format": "%d.%m.%Y"}, "does not fit"),
        (["01/02/24"], {"time_format": "%d/%m/%Y"}, "two-digit year"),
        (["2024-02-03"], {"time_format": "%Q"}, "`time_format`"),
        ([20240203], {"step": "1d"}, "holds numbers"),
        (["2024-02-03"], {"step": "daily"}, "`step`"),
    ],
)
def test_bad_times_are_named(times, options, words):
    with pytest.raises(um.UtilmineError, match=words):
        read(times, **options)


def test_numbers_order_as_numbers():
    assert longest(read(["10", "9", "9.0", "9.5"])) == [["01", "02"], ["03"], ["00"]]
    assert longest(read([6, 7, 13], step=7)) == [["00"], ["01", "02"]]
    assert moments([20240203], time_format="%Y%m%d") == [datetime(2024, 2, 3)]
    assert moments([86_400], time_format="%s") == [datetime(1970, 1, 2)]
    with pytest.raises(um.UsageError, match="no dates"):
        longest(read([1, 2]), max_gap="7d")


def test_a_day_is_a_day_on_the_local_clock():
    instants = pl.Series([datetime(2024, 6, 1, hour, tzinfo=UTC) for hour in (3, 5, 23)])
    in_new_york = instants.dt.convert_time_zone("America/New_York")
    for times in (in_new_york, in_new_york.dt.to_string("%Y-%m-%dT%H:%M%:z")):
        assert longest(read(times, step="1d")) == [["00"], ["01", "02"]]


def test_durations_are_inclusive():
    data = read([date(2024, 1, 1), date(2024, 1, 8), date(2024, 1, 16)])
    for week in ("7d", "1w", "168 hours", timedelta(7)):
        assert longest(data, max_gap=week) == [["00"], ["01"]]


@pytest.mark.parametrize(
    "content",
    [
        "1[2] 2[3] -1 3[4] -1 -2 SUtility:9\n3[1] -1 -2 SUtility:1\n",
        " 2[3] 1[2] -1 3[4] -1 -2  NSUtility:1 SUtility:0\r\n\r\n 3[1] -1 -2\r\n",
        "# note\n1[1] 1[1.0] 2[3] -1 -1 3[4] -2\n3[1] -1",
    ],
)
def test_spmf_sequences(save, content):
    found = um.mine_sequences(save(content, "input.txt"), top=4).to_polars()
    assert found.select("pattern", "utility").rows() == [
        ([["1", "2"], ["3"]], 9),
        ([["2"], ["3"]], 7),
        ([["1"], ["3"]], 6),
        ([["3"]], 5),
    ]


def test_spmf_sequences_without_utilities_and_with_faults(save):
    assert longest(save("@ITEM=1=Tea\n1 2 -1 1 -1 -2\n", "input.txt")) == [["Tea", "2"], ["Tea"]]
    for line in ("1[x] -1 -2", "1[2 -1 -2", "1 -1 -2", "<0> 1[1] -1 -2"):
        with pytest.raises(um.InputError, match="Line 2"):
            um.read_sequences(save(f"1[1] -1 -2\n{line}\n"))
    with pytest.raises(um.InputError, match="holds baskets"):
        um.read_sequences(save("1:1:1\n"))


def test_sequences_in_every_format(save, tmp_path):
    source = save("customer,time,item,utility\n1,1,a > b,1\n1,1,c,2\n1,2,d,4.5\n")
    for kind in ("csv", "txt", "jsonl", "parquet"):
        found = um.mine_next_steps(source, top=1, output=tmp_path / f"best.{kind}")
    steps = [["a > b", "c"], ["d"]]
    (row,) = csv.DictReader((tmp_path / "best.csv").read_text().splitlines())
    assert (row["pattern"], row["parent"]) == ('"a > b" + c > d', '"a > b" + c')
    assert um.parse_sequence(row["pattern"]) == steps
    assert (tmp_path / "best.txt").read_text() == '"a > b" c -1 d -1 #UTIL: 7.5\n'
    assert json.loads((tmp_path / "best.jsonl").read_text())["pattern"] == steps
    assert pl.read_parquet(tmp_path / "best.parquet")["parent"].to_list() == [steps[:1]]
    assert found.to_text().endswith('"a > b" + c > d')
    um.mine_next_steps(source, min_utility=99, output=tmp_path / "none.parquet")
    assert pl.read_parquet(tmp_path / "none.parquet").schema == found.to_polars().schema


def test_describe(save):
    description = um.describe(save("1[2] 2[3] -1 1[4] -1 -2\n1[1] -1 -2\n", "input.txt"))
    assert (description.kind, description.rows, description.total_utility) == ("sequence", 2, 10)
    assert description.best_items[0] == ("1", 5, 2)
