"""Each file's own formats, and the containers and encodings that ordinary programs write."""

import bz2
import io
import json
import lzma
import random
import sqlite3
import tracemalloc
import zipfile
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import dask.dataframe
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import utilmine as um
from tests.reading.helpers import contents, longest, moments, notes, singles, workbook
from tests.reading.shapes import in_sqlite, json_lines, separated, written, zipped

HEADER = ["basket", "customer", "time", "item", "utility"]
LINES = "basket,item,utility\n1,tea,4\n1,jam,3\n"
SOLD = {"tea": 4, "jam": 3}


def random_lines(rng, first_basket):
    """The first line shows its part's date order and decimal mark. The others need it to."""
    lines = [(datetime(2024, 3, 20, 12, tzinfo=UTC), Decimal("2.5"))]
    for _ in range(rng.randint(1, 8)):
        moment = datetime(
            2024, rng.randint(1, 9), rng.randint(3, 10), rng.randrange(24), tzinfo=UTC
        )
        lines.append((moment, Decimal(rng.randint(1001, 9999)) / 1000))
    return [
        [first_basket + n, rng.choice("xyz"), moment, rng.choice("abcde"), value]
        for n, (moment, value) in enumerate(lines)
    ]


def as_some_part(rng, lines):
    zone = timezone(timedelta(minutes=rng.choice([0, 60, -480, 330])))
    lines = [[*line[:2], line[2].astimezone(zone), *line[3:]] for line in lines]
    kind = rng.choice(["csv", "json", "json lines", "workbook", "sqlite", "parquet", "pandas"])
    if kind in ("parquet", "pandas"):
        table = pd.DataFrame(lines, columns=HEADER)
        return table if kind == "pandas" else written(table.to_parquet)
    order = rng.choice(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y-%m-%d", "%d %b %Y"])
    order = order if len(lines) > 3 else order.replace("%y", "%Y")
    mark = rng.choice(".,")
    rows = [[b, c, f"{t:{order} %H:%M%z}", i, str(v).replace(".", mark)] for b, c, t, i, v in lines]
    records = [dict(zip(HEADER, row, strict=True)) for row in rows]
    return {
        "csv": lambda: separated([HEADER, *rows], rng.choice(",;\t|")),
        "json": lambda: json.dumps(records),
        "json lines": lambda: json_lines(records),
        "workbook": lambda: workbook(Sales=[HEADER, *rows]),
        "sqlite": lambda: in_sqlite(sales=pl.DataFrame(records)),
    }[kind]()


@pytest.mark.parametrize("seed", range(60))
def test_parts_in_different_formats_give_the_clean_rows(save, seed):
    rng = random.Random(seed)
    groups = [random_lines(rng, 100 * number) for number in range(rng.randint(2, 4))]
    parts = [as_some_part(rng, lines) for lines in groups]
    parts = [save(p, f"{n}") if isinstance(p, str | bytes) else p for n, p in enumerate(parts)]
    steps = {}
    for _, customer, moment, item, value in (line for lines in groups for line in lines):
        key = customer, int(moment.timestamp()) * 10**6, item
        steps[key] = steps.get(key, 0) + value
    data = um.read_sequences(parts)
    customers = np.repeat(data.row_ids(), np.diff(data.offsets))
    entries = zip(customers, data.times[data.steps - 1], data.items, data.values, strict=True)
    found = [
        ((c, t, data.catalog.ids[i]), Decimal(int(v)) / 10**data.scale) for c, t, i, v in entries
    ]
    assert found == sorted(steps.items())


def test_no_file_lends_its_decimal_mark(save):
    points, commas = save("basket,item,utility\n1,a,1.250\n"), "basket;item;utility\n2;b;2,5\n"
    assert singles([points, save(commas, "eu.csv")]) == {"a": 1.25, "b": 2.5}
    lines = save("basket;item;quantity\n1;a;1,5\n2;b;2\n", "lines.csv")
    prices = save("item,price\na,1.250\nb,2.500\n", "prices.csv")
    for joined in ({"items": prices}, {"join": prices}):
        assert singles(lines, **joined) == {"a": 1.875, "b": 5}
    unsure = [save("basket;item;utility\n1;a;1.250\n"), save(commas, "eu.csv")]
    with pytest.raises(um.InputError, match=r"input.csv.*'1.250'.*`decimal"):
        um.read_baskets(unsure)
    assert singles(unsure, decimal=".") == {"a": 1.25, "b": 2.5}


def test_no_file_lends_its_date_order(save):
    american = save("basket,item,utility,time\n1,a,1,03/04/2024\n3,c,4,03/25/2024\n")
    european = save("basket;item;utility;time\n2;b;2;25/04/2024\n", "eu.csv")
    assert singles([american, european], since="2024-04-01") == {"b": 2}
    unsure = save("basket,item,utility,time\n4,d,8,05/03/2024\n", "unsure.csv")
    with pytest.raises(um.InputError, match=r"unsure.csv.*`time_format`"):
        singles([european, unsure], since="2024-04-01")
    assert singles([european, unsure], until="2024-04-01", time_format="%d/%m/%Y") == {"d": 8}


@pytest.mark.parametrize("zone", ["+01:00", "+0530", "+05:30", "Asia/Tokyo"])
def test_typed_times_are_ordered_by_the_instant(zone):
    def part(item, hour, zone):
        instant = pa.array([datetime(2024, 1, 1, hour, tzinfo=UTC)], pa.timestamp("us", zone))
        table = pa.table({"customer": [1], "time": instant, "item": [item], "utility": [1]})
        return io.BytesIO(written(lambda file: pq.write_table(table, file)))

    assert longest([part("first", 9, zone), part("second", 10, "-03:00")]) == [
        ["first"],
        ["second"],
    ]


def test_the_zone_of_a_date_to_test_from():
    times = [f"2024-03-01T{hour:02}:00+09:00" for hour in range(24)]
    table = pl.DataFrame({"basket": [*range(24)] * 2, "time": times * 2, "utility": 1})
    table = table.with_columns(item=pl.Series(["a"] * 24 + ["b"] * 24))
    for start, earlier in [("2024-03-01T03:00Z", 12), ("2024-03-01T03:00", 3)]:
        assert um.mine_rules(table, measure="total", test_from=start)[0].support == earlier


def test_dates_in_other_spellings():
    spellings = [
        "2024年3月1日 9:05",
        "Fri Mar 01 2024 10:05:00 GMT+0100 (CET)",
        "1st March 2024, 9.05",
    ]
    for spelling in spellings:
        assert moments([spelling]) == [datetime(2024, 3, 1, 9, 5)]
    assert moments(["2024-02-29 24:00"]) == [datetime(2024, 3, 1)]


def test_dates_in_workbooks(save):
    header = ["customer", "date", "time", "item", "utility"]
    (book := openpyxl.Workbook()).epoch = CALENDAR_MAC_1904
    for row in (
        header,
        [1, date(2024, 3, 1), time(17), "a", 1],
        [1, date(2024, 3, 2), time(9), "b", 1],
    ):
        book.active.append(row)
    assert longest(save(written(book.save))) == [["a"], ["b"]]
    rows = [[1, datetime(2024, 1, 31), "a", 1], [1, "01/02/2024", "b", 1]]
    mixed = save(workbook(Sales=[["customer", "time", "item", "utility"], *rows]))
    assert longest(mixed, time_format="%d/%m/%Y") == [["a"], ["b"]]


@pytest.mark.parametrize("count", [2, 50, 3000])
@pytest.mark.parametrize(
    ("encoding", "price", "names"),
    [
        *(
            ("cp1252", price, "Digestives,Tea bags")
            for price in ("£2.50", "2.50€", "2.50 €", "¥2.50")
        ),
        ("cp1252", "£2.50", "Café,Men’s hat"),
        ("cp1252", "2.50", "Crème,Pâté"),
        ("cp1252", "2.50", "pão,açúcar"),
        ("cp1250", "2.50", "masło,żurek"),
        ("cp1250", "2.50", "mléko,řízek"),
        ("cp1251", "2.50", "чай,джем"),
        ("cp932", "2.50", "緑茶,おにぎり"),
        ("utf-8", "£2.50", "tea,jam"),
    ],
)
def test_digits_and_currency_signs_do_not_mislead_about_the_encoding(
    save, encoding, price, names, count
):
    first, second = names.split(",")
    lines = "".join(f"{n},{(first, second)[n % 2]},1,{price}\n" for n in range(count))
    path = save(f"basket,item,quantity,price\n{lines}".encode(encoding))
    assert singles(path) == {first: 1.25 * count, second: 1.25 * count}


@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress])
def test_a_second_stream_is_read_or_refused(save, tiny_blocks, compress):
    first, second = compress(LINES.encode()), compress(b"2,rye,9\n")
    assert singles(save(first + b"\0" * 8 + second + b"\0" * 4)) == SOLD | {"rye": 9}
    for damaged in (first + b"junk" * 9 + second, first + second[:-9]):
        with pytest.raises(um.InputError, match="Cannot read"):
            um.read_baskets(save(damaged))


def test_zstd_that_starts_with_a_skippable_frame(save):
    frame = pa.compress(LINES.encode(), "zstd", asbytes=True)
    assert (
        singles(save(b"\x50\x2a\x4d\x18\4\0\0\0" + len(frame).to_bytes(4, "little") + frame))
        == SOLD
    )


def test_sqlite_in_wal_mode_is_read_whole_and_left_alone(save, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    database = sqlite3.connect(path := folder / "shop.db")
    database.executescript(
        "PRAGMA journal_mode=WAL; CREATE TABLE sales (basket, item, utility);"
        "INSERT INTO sales VALUES (1, 'tea', 4), (1, 'jam', 3);"
    )
    assert singles(path) == SOLD
    files = {name: (folder / name).read_bytes() for name in ("shop.db", "shop.db-wal")}
    assert singles(save(zipped(**files), "open.zip")) == SOLD
    database.close()
    for source in (path, io.BytesIO(path.read_bytes()), save(zipped(a=path.read_bytes()))):
        assert singles(source) == SOLD
    assert [*folder.iterdir()] == [path]
    for name, content in files.items():
        (folder / name).write_bytes(content)
    assert singles(path) == SOLD
    assert {each.name: each.read_bytes() for each in folder.iterdir()} == files


@pytest.mark.parametrize("name", ["license_sales.csv", "licence sales.txt", "readme_fans.csv"])
def test_a_zipped_table_with_the_name_of_paperwork(save, name):
    assert singles(save(zipped(**{name: LINES, "LICENSE": "Free", "README.md": "Hi"}))) == SOLD


def test_a_delta_table_is_refused(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    pl.read_csv(LINES.encode()).write_parquet(tmp_path / "part-0.parquet")
    with pytest.raises(um.InputError, match="Delta"):
        um.read_baskets(tmp_path)


def test_a_double_star_goes_to_any_depth(tmp_path):
    for number, name in enumerate(["x.csv", "p/y.csv", "p/q/z.csv"]):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(f"basket,item,utility\n{number},a,{2**number}\n")
    for pattern in ("**/*.csv", "**"):
        assert singles(f"{tmp_path}/{pattern}") == {"a": 7}


def test_colons_in_headers(save):
    rows = "".join(f"1,{item},2024-03-01T09:4{n}:00\n" for n, item in enumerate("abc"))
    path = save(f"case:concept:name,concept:name,time:timestamp\n{rows}")
    assert longest(path) == [["a"], ["b"], ["c"]]


def test_sequences_without_a_last_mark(save):
    found = um.mine_sequences(save("1 2 -1 3\n1 -1 3\n2\n", "in.txt"), min_length=2, min_support=2)
    assert found.to_polars().select("pattern", "utility").rows() == [([["1"], ["3"]], 4)]


def test_junk_in_a_column_that_is_not_used(save):
    book = zipfile.ZipFile(
        io.BytesIO(workbook(Sales=[["basket", "item", "utility", "x"], [1, "a", 2, "#N/A"]]))
    )
    files = {name: book.read(name).replace(b"#N/A", b"#SPILL!") for name in book.namelist()}
    assert singles(save(zipped(**files))) == {"a": 2}
    deep = json.loads('{"a":' * 300 + "[[[[[1]]]]]" + "}" * 300)
    for junk in ("half \ud83d", deep):
        records = [{"order": 1, "note": junk, "lines": [{"item": "a", "utility": 2, "name": junk}]}]
        assert singles(save(json.dumps(records)), name="") == singles(records, name="") == {"a": 2}
    with pytest.raises(um.InputError, match="too deeply"):
        um.read_baskets(save("[" * 100_000 + "]" * 100_000))


def test_frames_in_pieces():
    text = LINES + "2,tea,1\n3,rye,2\n"
    table = pd.read_csv(io.StringIO(text))
    sources = [
        pd.read_csv(io.StringIO(text), chunksize=3),
        pl.from_pandas(table).iter_slices(1),
        iter(pa.table(table).to_batches(2)),
        dask.dataframe.from_pandas(table, npartitions=2),
    ]
    for source in sources:
        assert singles(source) == {"tea": 5, "jam": 3, "rye": 2}


def test_numpy_and_scipy_matrices():
    flags = np.array([[1, 0, 1], [0, 0, 0], [0, 1, 1]])
    for source in (flags, flags > 0, scipy.sparse.csr_matrix(flags), scipy.sparse.coo_array(flags)):
        assert contents(um.read_baskets(source)) == [{"0": 1, "2": 1}, {"1": 1, "2": 1}]
    assert singles(2 * flags, layout="matrix") == {"0": 2, "1": 2, "2": 4}


def lines_of(*items):
    return [{"item": item, "utility": value} for value, item in enumerate(items, 1)]


def test_json_with_a_list_for_each_order_or_month(save):
    by_order = {f"order{n}": lines_of("a", "b") for n in range(3)}
    for document in (by_order, {"count": 3, "orders": by_order}):
        assert contents(um.read_baskets(save(json.dumps(document)))) == [{"a": 1, "b": 2}] * 3
    lines = [[{"basket": n, "item": "a", "utility": n}] for n in (1, 2)]
    for keys in (["2024-01", "2024-02"], ["January", "February"]):
        path = save(json.dumps(dict(zip(keys, lines, strict=True))))
        assert contents(um.read_baskets(path)) == [{"a": 1}, {"a": 2}]
    with pytest.raises(um.InputError, match="Name the basket"):
        um.read_baskets({"2024-01": lines_of("a", "b"), "2024-02": lines_of("c")})


def test_json_with_lists_side_by_side():
    orders = [
        {"order": 1, "items": lines_of("tea", "jam"), "returns": lines_of("tea")},
        {"order": 2, "items": lines_of("tea"), "returns": []},
    ]
    for source in (orders, pl.DataFrame(orders)):
        assert singles(source) == {"tea": 2, "jam": 2}
        assert "only the lines of 'items.item'" in notes(um.read_baskets(source))
        assert singles(source, item="returns.item") == {"tea": 1}
    shops = {name: [{"basket": name, "item": name, "utility": 1}] for name in ("north", "south")}
    with pytest.raises(um.InputError, match=r"'north.item', 'south.item'"):
        um.read_baskets(shops)
    assert singles(shops, layout="lines") == {"north": 1, "south": 1}


def test_a_wrappers_id_is_not_its_orders():
    orders = [{"id": n, "lines": lines_of(item)} for n, item in enumerate("ab", 1)]
    for options in ({}, {"basket": "id"}):
        data = um.read_baskets({"id": "export-1", "orders": orders}, **options)
        assert (data.row_ids(), contents(data)) == (["1", "2"], [{"a": 1}, {"b": 1}])


JSON_SHAPES = {
    "a list for each order": lambda n: {f"order{k}": lines_of("a", "b") for k in range(n)},
    "lists side by side": lambda n: (
        [{"lines": lines_of(*"a" * n), "taxes": [{"rate": 1}] * n, "tags": ["x"] * n}] * 2
    ),
    "keys that never repeat": lambda n: [
        {"basket": k, "item": "a", "utility": 1, f"x{k}": 1, "more": {f"y{k}": 1}} for k in range(n)
    ],
    "a key for each item": lambda n: [{f"item {k}": 1} for k in range(n)],
}


@pytest.mark.parametrize("shape", JSON_SHAPES)
def test_memory_is_linear_in_the_size_of_json(save, shape):
    peaks = []
    for size in (10, 2500, 10_000):  # The first only loads the reader.
        path = save(json.dumps(JSON_SHAPES[shape](size)))
        tracemalloc.start()
        data = um.read_baskets(path, layout="matrix" if "each item" in shape else None)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert size <= data.summary.lines <= 2 * size
    assert peaks[2] < 6 * peaks[1]
