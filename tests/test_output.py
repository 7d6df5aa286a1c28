"""Result tables and files."""

import csv
import json
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

import utilmine as um
from tests.generate import encode
from utilmine.results.files import writers

HOSTILE = ["=1+1", "-2", "@a", "+", ">", "A + B", "A +", "a > b", '"q"', "x,y", "t\tb", "n\nl"]
HOSTILE += ["\x1b[31m", "[/]", "back\\", 'x","utility":"1', "日本", "00123", "a+b", "1 2"]
FORMATS = ["csv", "tsv", "parquet", "jsonl", "txt"]


@pytest.fixture
def priced():
    table = pl.DataFrame(
        {"basket": [1, 1, 2], "item": [7, 12, 7], "label": ["Tea", "Jam", "Tea"]}
        | {"utility": ["0.10", "0.05", "12345678901234567.25"]}
    )
    return um.mine_itemsets(table, name="label")


@pytest.fixture
def hostile():
    table = pl.DataFrame({"basket": 1, "item": HOSTILE, "utility": 1})
    return um.mine_itemsets(table, min_utility=1, max_length=2)


def test_columns_and_types(priced):
    table = priced.to_polars()
    assert table.columns == [
        "pattern",
        "length",
        "utility",
        "average_utility",
        "share",
        "support",
        "item_ids",
        "lift",
        "all_confidence",
    ]
    assert table.drop("share").row(1) == (["Tea", "Jam"], 2, 0.15, 0.075, 1, ["7", "12"], 1, 0.5)
    assert table["utility"][0] == float("12345678901234567.35")
    assert um.mine_itemsets(encode([{1: 2}])).to_polars().schema["utility"] == pl.Int64
    assert priced.complete
    assert priced.query.top == 20
    assert priced.timings.keys() == {"read", "search", "sort"}


def test_pandas(priced):
    table = priced.to_pandas()
    assert isinstance(table, pd.DataFrame)
    assert (table["pattern"][1], table["support"].tolist()) == (["Tea", "Jam"], [2, 1, 1])


def test_text_files_hold_exact_decimals(priced, tmp_path):
    for kind in FORMATS:
        priced.write(tmp_path / f"best.{kind}")
    big = "12345678901234567.35"
    assert (
        tmp_path / "best.txt"
    ).read_text() == f"7 #UTIL: {big}\n7 12 #UTIL: 0.15\n12 #UTIL: 0.05\n"
    assert (tmp_path / "best.csv").read_text().splitlines()[1].startswith(f"Tea,1,{big},")
    first = json.loads((tmp_path / "best.jsonl").read_text().splitlines()[0], parse_float=Decimal)
    assert (first["pattern"], first["utility"]) == (["Tea"], Decimal(big))
    assert pl.read_parquet(tmp_path / "best.parquet").equals(priced.to_polars())


@pytest.mark.parametrize(("kind", "separator"), [("csv", ","), ("tsv", "\t")])
def test_any_name_reads_back_and_is_no_formula(hostile, tmp_path, kind, separator):
    hostile.write(path := tmp_path / f"best.{kind}")
    with path.open(newline="", encoding="utf-8") as file:
        cells = [row["pattern"] for row in csv.DictReader(file, delimiter=separator)]
    assert [um.parse_pattern(cell) for cell in cells] == hostile.to_polars()["pattern"].to_list()
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in cells)


def test_any_name_stays_text_elsewhere(hostile, tmp_path):
    hostile.write(tmp_path / "best.jsonl")
    assert pl.read_ndjson(tmp_path / "best.jsonl")["pattern"].equals(hostile.to_polars()["pattern"])
    hostile.write(tmp_path / "best.txt")
    assert (tmp_path / "best.txt").read_bytes().count(b"\n") == len(hostile)
    assert "[/]" in hostile.to_text()
    assert "\x1b" not in hostile.to_text()


def test_the_table_is_aligned():
    table = pl.DataFrame({"basket": [1, 1], "item": ["Tea", "Jam"], "utility": [1000.5, 2]})
    assert um.mine_itemsets(table).to_text(rows=2).splitlines() == [
        "utility    share  support  lift  pattern",
        "1,002.5  100.00%        1     1  Jam + Tea",
        "1,000.5   99.80%        1     1  Tea",
        "These are 2 of 3. An output file gets all.",
    ]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("minimum", [1, 10**9])
def test_streaming_and_batches_give_the_same_file(
    tmp_path, kind, minimum, tiny_slices, monkeypatch
):
    monkeypatch.setattr(writers, "_BATCH_TOKENS", 50)
    data = encode([dict.fromkeys(range(start, start + 7), 2) for start in range(4)])
    whole, streamed = tmp_path / f"whole.{kind}", tmp_path / f"streamed.{kind}"
    kept = um.mine_itemsets(data, min_utility=minimum, output=whole, threads=3)
    passed = um.mine_itemsets(
        data, min_utility=minimum, output=streamed, unsorted=True, max_patterns=1
    )
    assert len(kept) == len(passed)
    assert (len(kept) > 50) == (minimum == 1)
    if kind == "parquet":
        assert pl.read_parquet(whole).equals(kept.to_polars())
        assert sorted(pl.read_parquet(streamed).rows()) == sorted(kept.to_polars().rows())
    else:
        lines = whole.read_text().splitlines()
        assert len(lines) == len(kept) + (kind in ("csv", "tsv"))
        assert sorted(streamed.read_text().splitlines()) == sorted(lines)
    with pytest.raises(um.UsageError, match="streamed"):
        passed.to_polars()


@pytest.mark.parametrize("kind", FORMATS)
def test_a_failed_write_leaves_the_old_file(priced, tmp_path, kind, monkeypatch):
    def fill_disk(*_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / f"best.{kind}").write_text("old")
    monkeypatch.setattr(writers.Writer, "write_in_order", fill_disk)
    with pytest.raises(um.OutputError, match="No space"):
        priced.write(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_replacing_keeps_permissions_and_links(priced, tmp_path):
    (target := tmp_path / "private.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    priced.write(link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert target.read_text().startswith("pattern")


def test_the_input_is_never_overwritten(save):
    path = save("basket,item,utility\n1,a,2\n")
    with pytest.raises(um.UsageError, match="is the input"):
        um.mine_itemsets(um.read_baskets(path)).write(path)
    assert path.read_text().startswith("basket")


def test_the_library_is_silent_unless_asked(save, capfd):
    path = save("basket,item,utility\n1,a,2\n")
    um.mine_itemsets(path)
    assert capfd.readouterr() == ("", "")
    um.mine_itemsets(path, progress=True)
    assert "1 basket of 1 item" in capfd.readouterr().err


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_no_cell_is_a_live_formula(suffix, tmp_path):
    names = ["=1+1", "+A1", "-A1", "@SUM(A1)", '"=1"', "-5", "Food + Drink"]
    lines = [(name, name, name, name, 1) for name in names]
    table = pl.DataFrame(lines, ["basket", "customer", "item", "store", "utility"], orient="row")
    for options in ({}, {"by": "store"}):
        um.explain(table, pattern='"=1+1"', output=(path := tmp_path / f"a.{suffix}"), **options)
        with path.open(newline="") as file:
            rows = [*csv.DictReader(file, delimiter="," if suffix == "csv" else "\t")]
        assert {cell for row in rows for cell in row.values() if cell[:1] in "=+-@"} <= {"", "-5"}
    written = [row["group"] for row in rows]
    assert sorted(json.loads(n) if n[0] == '"' else n for n in written) == sorted(names)
    assert {"-5", "Food + Drink"} <= {*written}


@pytest.mark.parametrize(
    ("job", "options"),
    [(um.mine_bundles, {}), (um.mine_next_steps, {}), (um.explain, {"pattern": "0203 => 0401"})],
)
def test_pandas_reads_back_its_own_parquet(job, options, tmp_path):
    found = job("examples/shop.csv", name="name", **options)
    for rows in (found, found.head(0)):
        rows.to_pandas().to_parquet(path := tmp_path / "best.parquet")
        assert pd.read_parquet(path).shape == (len(rows), len(found.columns))
        assert pl.read_parquet(path).rows() == rows.to_polars().rows()


def test_head(priced):
    assert (priced.head(2), priced.head()) == (priced[:2], priced)
