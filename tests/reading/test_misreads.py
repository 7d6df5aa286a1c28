"""Ordinary input that is easy to misread: each gives its right value, or a message."""

import io
import subprocess
import sys
import uuid
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import utilmine as um
from tests.generate import utilities
from tests.reading.helpers import longest, moments, notes, read, singles, workbook

VISITS = {
    "customer": ["a", "a", "b", "b"],
    "item": ["kettle", "tea", "kettle", "tea"],
    "utility": [30, 4, 30, 8],
}
DAYS = [date(2031, 3, 1), date(2031, 3, 22), date(2031, 3, 25), date(2031, 3, 25)]
CLOCKS = [time(16), time(9), time(8), time(17, 30)]


def spelled(values, form):
    return [f"{value:{form}}" for value in values]


@pytest.mark.parametrize(
    ("days", "clocks", "time_format"),
    [
        (DAYS, CLOCKS, None),
        (spelled(DAYS, "%d-%m-%Y"), spelled(CLOCKS, "%-I:%M %p"), None),
        (spelled(DAYS, "%Y-%m-%d 00:00:00"), spelled(CLOCKS, "%H:%M:%S"), None),
        (spelled(DAYS, "%d.%m.%y"), CLOCKS, "%d.%m.%y"),
        (spelled(DAYS, "%d/%m/%Y"), spelled(CLOCKS, "%-H:%M"), "%d/%m/%Y %H:%M"),
        (DAYS, spelled(CLOCKS, "%Hh%M"), "%Hh%M"),
        (spelled(DAYS, "%Y%m%d"), [160000, 90000, 80000, 173000], "%Y%m%d %H%M%S"),
    ],
)
def test_a_date_and_a_time_of_day_are_one_moment(days, clocks, time_format):
    expected = [*map(datetime.combine, DAYS, CLOCKS)]
    ways = [({"Date": days, "Time": clocks}, None), ({"on": days, "at": clocks}, ["on", "at"])]
    for columns, named in ways:
        table = pl.DataFrame(VISITS | columns | {"basket": range(4)})
        data = um.read_sequences(table, time=named, time_format=time_format)
        assert pl.Series(data.times).cast(pl.Datetime("us")).to_list() == expected
        tags = um.read_baskets(table, time=named or "time", time_format=time_format).tags["time"]
        assert tags.names[tags.codes].tolist() == expected


def test_other_pairs_of_time_columns(save):
    numbers = pl.DataFrame(VISITS | {"date": [1, 2, 5, 5], "time": [16, 9, 8, 17]})
    stamps = spelled(map(datetime.combine, DAYS, CLOCKS), "%F %T")
    whole = pl.DataFrame(VISITS | {"date": ["soon", None, "x", "y"], "time": stamps})
    rows = zip(*VISITS.values(), DAYS, CLOCKS, strict=True)
    sheet = save(workbook(Sales=[[*VISITS, "Date", "Time"], *rows]), "sales.xlsx")
    for source in (numbers, whole, sheet):
        found = um.mine_sequences(source, min_length=2, min_utility=1).to_polars()
        assert found.select("pattern", "utility").rows() == [([["kettle"], ["tea"]], 72)]
    for clocks in (CLOCKS, spelled(CLOCKS, "%H:%M")):
        with pytest.raises(um.InputError, match=r"times of day. Name the date column"):
            um.read_sequences(pl.DataFrame(VISITS | {"Day": DAYS, "time": clocks}))


def test_a_time_format_means_what_it_does_in_python():
    assert longest(read(["10:05:00", "9:20:00"], time_format="%H:%M:%S")) == [["01"], ["00"]]
    zoned = ["2024-01-31T09:00-0800", "2024-01-31T18:00-0800", "2024-02-01T09:00-0800"]
    days = read(zoned, time_format="%Y-%m-%dT%H:%M%z", step="1d")
    assert longest(days) == [["00", "01"], ["02"]]
    assert moments(zoned, time_format="%Y-%m-%dT%H:%M%z")[0] == datetime(2024, 1, 31, 17)
    assert moments(["1/2/2024 9:00:00.9"], time_format="%d/%m/%Y %H:%M:%S.%f") == [
        datetime(2024, 2, 1, 9, 0, 0, 900_000)
    ]
    assert moments(["2024-02-01 09"], time_format="%Y-%m-%d %H") == [datetime(2024, 2, 1, 9)]
    assert moments(["2024-02-01 9:00 GMT"], time_format="%F %R %Z") == [datetime(2024, 2, 1, 9)]
    with pytest.raises(um.InputError, match=r"PST.*only UTC and GMT"):
        read(["2024-02-01 09:00 PST"], time_format="%Y-%m-%d %H:%M %Z")


SHOPIFY = """Name,Id,Status,Created at,Email,Lineitem quantity,Lineitem name,Lineitem price
#1,501,paid,2031-03-01 09:00:00 -0400,a@x.org,1,kettle,30.00
#1,,,2031-03-01 09:00:00 -0400,,2,tea,4.00
#2,502,paid,2031-03-09 10:00:00 -0400,,1,jam,3.00
#2,,,2031-03-09 10:00:00 -0400,,1,tea,4.00
#3,503,refunded,2031-03-10 11:00:00 -0400,b@x.org,1,kettle,30.00
#3,,,2031-03-10 11:00:00 -0400,,1,tea,4.00
"""
LINE_ITEMS = {"item": "Lineitem name", "quantity": "Lineitem quantity", "price": "Lineitem price"}


def test_an_id_only_on_the_first_line(save, tiny_blocks):
    path = save(SHOPIFY + ",,,,,7,Total,75\n")
    with pytest.raises(um.InputError, match=r"'Id' is blank on 3 lines.*`fill_down"):
        um.read_baskets(path, basket="Id", **LINE_ITEMS)
    filled = singles(path, basket="Id", fill_down=True, **LINE_ITEMS)
    assert filled == {"kettle": 60, "tea": 16, "jam": 3}
    assert singles(path, basket="Id", where="Id!=", **LINE_ITEMS) == {"kettle": 60, "jam": 3}
    assert singles(save("basket,item,utility\n1,a,1\n2,b,2\n,Total,3\n")) == {"b": 2, "a": 1}


def test_merged_cells(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in (["basket", "item", "utility"], [1, "a", 1], [None, "b", 5], [2, "c", 7]):
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    book.save(path := tmp_path / "sales.xlsx")
    assert utilities(um.mine_itemsets(path, fill_down=True, min_length=2)) == {"a b": 6}


def test_a_blank_takes_its_baskets_value(save):
    path, histories = save(SHOPIFY), {"customer": "Email", "time": "Created at"} | LINE_ITEMS
    named = save(SHOPIFY.replace("Name,", "basket,", 1), "named.csv")
    ways = [(path, {"basket": "Name"}), (path, {"basket": "Id", "fill_down": True}), (named, {})]
    for source, options in ways:
        data = um.read_sequences(source, **histories, **options)
        assert (data.values.sum(), data.summary.skipped) == (72, {"blank Email": 2})
    with pytest.raises(um.InputError, match=r"`fill_down.*`basket`"):
        um.read_sequences(path, **histories, basket="")
    data = um.read_baskets(path, basket="Name", group="Status", **LINE_ITEMS)
    assert (data.values.sum(), data.tags["group"].codes.tolist()) == (79, [0, 0, 1])
    paid = singles(path, basket="Name", where="Status=paid", **LINE_ITEMS)
    assert paid == {"kettle": 30, "tea": 12, "jam": 3}


def test_a_database_null_is_a_blank(save):
    lines = "1,NULL,1\n1,\\N,2\n1,NA,4\n1,None,8\nNULL,NA,16\n"
    assert singles(save(f"basket,item,utility\n{lines}")) == {"None": 8, "NA": 4}
    lines = "NULL,1,kettle,30\nNULL,2,sofa,900\nC,3,kettle,30\nC,4,tea,4\n"
    assert longest(save(f"customer,time,item,utility\n{lines}")) == [["kettle"], ["tea"]]


@pytest.mark.parametrize(
    "cells",
    [
        ["['tea', 'jam']", "['tea', 'jam', 'oat, milk']", "['tea']", "[]"],
        ['["tea", "jam"]', '["tea","j\\u0061m","oat, milk"]', '["tea"]', None],
        ["['tea' 'jam']", "{'tea', 'jam', \"oat, milk\"}", "tea", "()"],
        [["tea", "jam"], ["tea", "jam", "oat, milk"], ["tea"], []],
    ],
)
def test_a_list_in_a_cell(cells, tmp_path):
    table = pl.DataFrame({"basket": range(4), "item": cells})
    table.write_parquet(path := tmp_path / "lists.parquet")
    for source in (table, path, table.to_pandas(), table.drop("basket")):
        assert singles(source, count=True) == {"tea": 3, "jam": 2, "oat, milk": 1}
    with pytest.raises(um.InputError, match="Row 1 has several items, and column 'utility'"):
        um.read_baskets(table.with_columns(utility=9))


def test_lists_of_values_beside_lists_of_items(save):
    path = save('basket,item,quantity,price\n1,"[\'a\', \'b\']","[2, 1]","[1.5, 4]"\n')
    assert singles(path) == {"b": 4, "a": 3}
    assert singles(save("basket,item,utility\n1,a|b,3|4\n"), split="|") == {"b": 4, "a": 3}


def test_items_joined_in_a_cell(save):
    path = save('basket,item\n1,"tea,jam"\n2,"jam, tea,oat milk"\n3,tea\n')
    assert singles(path, count=True, split=",") == {"tea": 3, "jam": 2, "oat milk": 1}
    with pytest.raises(um.InputError, match='`split=","`'):
        um.read_baskets(path, count=True)
    assert len(singles(path, count=True, split="")) == 3
    assert singles(save('basket,item\n1,"Tea, green"\n1,jam\n'), count=True)["Tea, green"] == 1


def test_an_error_cell_is_no_id(save):
    rows = [["basket", "item", "name", "utility"], [1, "a", "#N/A", 1], [1, "#REF!", "b", 5]]
    path = save(workbook(Sales=rows), "sales.xlsx")
    with pytest.raises(um.InputError, match=r"Row 3, column 'item'.*error"):
        um.read_baskets(path)
    assert singles(save(workbook(Sales=rows[:2]), "named.xlsx"), name="name") == {"a": 1}


@pytest.mark.parametrize("number", [1.125, Decimal("1.125")])
def test_a_typed_number_beside_decimal_commas(save, number):
    header, rows = ["basket", "item", "quantity", "price"], [[1, "a", number, "2,5"]]
    for lines in ([*rows, [2, "b", 2, "1"]], [*rows, [2, "b", "0,002", "1.000"]]):
        frames = [
            pd.DataFrame(lines, columns=header),
            [pd.DataFrame([n], columns=header) for n in lines],
        ]
        for source in (*frames, save(workbook(Sales=[header, *lines]), "sales.xlsx")):
            assert singles(source) == {"a": 2.8125, "b": 2}


def test_one_id_in_several_types(save):
    ids = [17850.0, Decimal("17850.000"), "17850", "17850.0", 17850]
    tables = [pd.DataFrame({"basket": [each], "item": [each], "utility": 1}) for each in ids]
    typed = pl.DataFrame({"basket": [ids[1]], "item": [ids[1]], "utility": 1})
    for source, total in [(pd.concat(tables), 5), ([*tables, typed], 6), (typed, 1)]:
        data = um.read_baskets(source)
        assert (data.catalog.ids, data.row_ids()) == (["17850"], ["17850"])
        assert data.values.tolist() == [total]
    assert um.explain(typed, pattern="17850.0")[0].utility == 1
    assert len(singles(save("basket,item,utility\n1,1.10,1\n1,1.1,1\n1,1.000,1\n1,1,1\n"))) == 4


def test_the_product_is_rounded_and_not_its_factors(save):
    rows = [
        [1, "tea", 3, 10 / 3],
        [2, "compute", 900_000_000, 0.0000166667],
        [3, "get", 5e9, 4e-10],
    ]
    table = pl.DataFrame(rows, ["basket", "item", "quantity", "price"], orient="row", strict=False)
    sheet = save(workbook(Sales=[table.columns, *rows]), "sales.xlsx")
    for source in (table, save(table.write_csv()), sheet):
        assert singles(source) == {"compute": 15000.03, "tea": 10, "get": 2}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", "绿茶 果酱"),
        ("cp932", "カツ カイ"),
        ("cp949", "녹차 우유"),
        ("cp1251", "чай джем"),
        ("cp1252", "Käse thé"),
        ("utf-16-le", "tea jam"),
    ],
)
def test_encodings(save, encoding, names):
    first, second = names.split()
    text = f"basket,item,utility\n1,{first},8\n2,{first},8\n3,{second},5\n"
    found = um.mine_itemsets(save(text.encode(encoding)))
    assert utilities(found) == {first: 16, second: 5}
    assert any("text; see `encoding`" in note for note in found.notes)


def test_a_named_encoding_and_a_late_accent(save):
    text = "basket,item,utility\n1,masło,8\n"
    assert singles(save(text.encode("cp1250")), encoding="cp1250") == {"masło": 8}
    with pytest.raises(um.InputError, match="is not utf-8 text"):
        um.read_baskets(save(text.encode("cp1250")), encoding="utf-8")
    with pytest.raises(um.UsageError, match="`encoding` must be"):
        um.read_baskets(save(text), encoding="klingon")
    late = "basket,item,utility\n" + "1,a,1\n" * 60_000 + "1,Käse,2\n"
    for encoding in ("utf-8", "cp1252"):
        assert singles(save(late.encode(encoding)))["Käse"] == 2


def test_a_line_end_in_a_header(save):
    path = save('row,"Ship\nDate",basket,item,"Net\r\nvalue",note\r\n1,2024-01-01,10,501,2,\r\n')
    assert singles(path, utility="net value") == {"501": 2}


def test_a_folder_as_spark_and_hive_leave_it(tmp_path, inline_cluster):
    table = pl.DataFrame({"basket": [1], "utility": [1]}).cast(pl.Int16)
    later = table.cast(pl.Int64).with_columns(utility=2**40, extra=pl.lit("x"))
    files = {
        "item=007/0.parquet": table,
        "item=007/.0.tmp.parquet": table,
        "_temporary/item=7/0.parquet": table,
        "item=7/0.parquet": later,
        "item=8/0.parquet": table.with_columns(utility=1.125),
        "item=9/0.parquet": table.with_columns(utility=pl.lit("2,5")),
    }
    for name, part in files.items():
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        part.write_parquet(path)
    for name in (".DS_Store", "_SUCCESS", "item=7/.0.parquet.crc"):
        (tmp_path / name).write_text("x")
    for cluster in (None, inline_cluster):
        assert singles(tmp_path, cluster=cluster) == {"7": 2**40, "9": 2.5, "8": 1.125, "007": 1}
    table.drop("utility").write_parquet(tmp_path / "item=9/1.parquet")
    for cluster in (None, inline_cluster):
        with pytest.raises(um.InputError, match=r"1\.parquet lacks the column 'utility'"):
            singles(tmp_path, cluster=cluster)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("1 10 2 3 4\n1 15 3 1 2 3\n2 15 1 5\n", "cSPADE"),
        ("tea\tjam\trye\nd\td\td\n\t\t\n1\t0\t1\n0\t1\t1\n", "Orange"),
        ("tea 2 jam 1\nrye 3\ntea 1 rye 1 jam 4\n", "pairs of an item and a quantity"),
        ("tea=2, jam=1\nrye=3\ntea=1,rye=1,jam=4\n", "items with quantities"),
        ('// Sales\n{"basket": 1, "item": "a", "utility": 1}\n', "JSON below a comment"),
        ("1 0 1\n0 1 1\n", "zeros and ones"),
        ("@relation shop\n@attribute tea {t}\n@data\nt\n", "ARFF"),
        (b"%PDF-1.4\n\x00\x01\x02\xff\xfe" * 40, "is a binary file"),
        (bytes(range(1, 128))[:30] * 9, "is a binary file"),
    ],
)
def test_other_formats_are_refused_by_name(save, content, words):
    with pytest.raises(um.InputError, match=words) as caught:
        um.read_baskets(save(content, "input.txt"))
    assert "\\x" not in str(caught.value)


def test_the_summary_says_how_spmf_text_was_read(save):
    assert "plain items; the first is '3', '1'" in notes(um.read_baskets(save("3 1\n2\n", "a.txt")))
    said = notes(um.read_baskets(save("1 2:9:1 2\n1:1:1:7\n1 2:0.3:0.1 0.2\n1 2:5:5 -1\n")))
    assert "1 basket with a stated total" in said
    assert "1 basket with a fourth field" in said
    path = save("1[1] -1 2[2] -1 -2 SUtility:3\n1[1] -1 -2 SUtility:4\n")
    assert "1 sequence with a stated total" in notes(um.read_sequences(path))


def test_a_loss_is_no_return(save):
    lines = "1,c,1,desk,2,-90\n2,c,2,pen,4,6\n3,c,3,pen,-1,-1.5\n"
    path, value = save(f"basket,customer,time,item,Qty,Profit\n{lines}"), {"utility": "Profit"}
    for returns, values in [("drop", [-90, 6]), ("net", [-90, 4.5])]:
        data = um.read_baskets(path, **value, quantity="Qty", returns=returns)
        assert (data.values / 10**data.scale).tolist() == values
    assert "worth 91.50" in notes(um.read_baskets(path, **value, quantity="", returns="drop"))
    assert um.read_baskets(path, **value, returns="keep").values.tolist() == [-900, 60, -15]


def test_a_stray_far_cell_is_refused(tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    sheet["A1"], sheet["XFD1048576"] = "basket", "x"
    book.save(path := tmp_path / "sales.xlsx")
    with pytest.raises(um.LimitError, match="reaches XFD1048576"):
        um.read_baskets(path)


def test_rarer_column_types():
    ids = [uuid.UUID(int=1), uuid.UUID(int=2**127 + 5)]
    arrow = pa.table(
        {
            "customer": pa.array([ids[0].bytes] * 2, pa.uuid()),
            "item": pa.array([each.bytes for each in ids], pa.uuid()),
            "time": pa.array(pd.to_datetime(["2024-01-01T23:00+05:30", "2024-01-02T01:00+05:30"])),
            "utility": pa.array([Decimal("1.125"), Decimal(2)], pa.decimal256(50, 10)),
        }
    )
    pq.write_table(arrow, file := io.BytesIO())
    frame = arrow.to_pandas().assign(item=ids)
    periods = frame.assign(time=pd.period_range("2024-01-01", periods=2, freq="D"))
    sparse = frame.assign(utility=pd.arrays.SparseArray([1.125, 2]))
    for source in (arrow, io.BytesIO(file.getvalue()), frame, periods, sparse):
        found = um.mine_sequences(source, step="1d", top=1)[0]
        assert ([*map(list, found.pattern)], found.utility) == ([[str(n)] for n in ids], 3.125)
    table = pd.DataFrame({"basket": 1, "item": pd.Categorical([7, "7A", None]), "utility": 1})
    assert singles(table) == {"7": 1, "7A": 1}


def test_wildcards_that_no_shell_expanded(save, tmp_path):
    for month in (1, 2):
        save(f"basket,item,utility\n{month},a,{month}\n", f"sales-{month}.csv")
    assert singles(str(tmp_path / "sales-*.csv")) == {"a": 3}
    with pytest.raises(um.UtilmineError, match=r"sales-1.csv"):
        um.mine_itemsets(str(tmp_path / "sales-?.csv"), output=tmp_path / "sales-1.csv")
    with pytest.raises(um.InputError, match="Cannot read"):
        um.read_baskets(str(tmp_path / "none-*.csv"))


FORKING = """
import os, signal, sys
import polars as pl
import utilmine as um
um.read_baskets
{}
if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
signal.alarm(60)
try:
    print(len(um.read_baskets(sys.argv[1])))
except um.UsageError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks by default")
@pytest.mark.parametrize(
    ("before", "words"),
    [("", "1"), ("um.read_baskets(sys.argv[1])", "spawn"), ("pl.read_csv(sys.argv[1])", "spawn")],
)
def test_a_forked_child_reads_or_fails_at_once(save, before, words):
    line = [sys.executable, "-c", FORKING.format(before), save("basket,item,utility\n1,a,1\n")]
    assert words in subprocess.run(line, capture_output=True, text=True, check=True).stdout
