"""Tables as people save and type them."""

import gzip
import io
import unicodedata
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import utilmine as um
from tests.generate import utilities
from utilmine.reading.formats import part as frames

HEADER = "basket,item,quantity,price"
BODY = "1,Käse,2,1.50\n1,00123,1,0.90\n2,Käse,1,1.50\n3,NA,-1,2\n3,NA,3,2\n"
CLEAN = f"{HEADER}\n{BODY}"
EXPECTED = {"Käse": 4.5, "NA": 4, "00123 Käse": 3.9, "00123": 0.9}


def everything(source, **options):
    return utilities(um.mine_itemsets(source, min_utility="1e-9", **options))


def values(cells, **options):
    """How a column of cells is read, as exact decimals."""
    items = [f"{n:03}" for n in range(len(cells))]
    data = um.read_baskets(
        pl.DataFrame({"basket": items, "item": items, "utility": cells}), **options
    )
    return [Decimal(int(units)).scaleb(-data.scale) for units in data.values]


SAME_TABLES = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": f'Sales by item, March\n"Shop: 3",,,\n\n{CLEAN}',
    "sep line": f"sep=,\n{CLEAN}",
    "header case": f" Basket ,ITEM,Quantity, price\n{BODY}",
    "empty rows": CLEAN.replace("\n2", "\n\n,,,\n  \n2") + "\n\n",
    "total row": CLEAN + ",Total,6,n/a\n",
    "units row": f"{HEADER}\n,,pieces,EUR\n{BODY}",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces and quotes": CLEAN.replace(",Käse,", ', "Käse", '),
    "item case": CLEAN + "4,KÄSE ,0,1\n",
    "stray quote": f"{HEADER},note\n" + BODY.replace("\n", ',12" wide\n'),
    "text after a quote": f"{HEADER},note\n" + BODY.replace("\n", ',"Big" one\n'),
    "line break in a field": f"{HEADER},note\n" + BODY.replace("\n", ',"a\nb, ""c"""\n'),
    "tabs and times": (f"{HEADER},at\n" + BODY.replace("\n", ",9:30:00\n")).replace(",", "\t"),
    "repeated header": CLEAN.replace("\n2", f"\n{HEADER}\n2"),
    "hash": CLEAN.replace("\n1,", "\n#1,"),
}


@pytest.mark.parametrize("variant", SAME_TABLES)
def test_a_variant_gives_the_clean_result(save, variant):
    assert everything(save(SAME_TABLES[variant], "a[1].csv")) == EXPECTED


def test_a_european_export(save):
    text = (
        "Sales, March\r\n\r\nBasket;Item;Quantity;Price\r\n1;Käse;2;1,50 €\r\n1;00123;1;0,90 €\r\n"
        ";;;\r\n2;käse ;1;1,50 €\r\n3;Käse;1;1,50 €\r\n"
    )
    found = um.mine_itemsets(save(text.encode("cp1252")), min_utility=3)
    assert utilities(found) == {"Käse": 6, "00123 Käse": 3.9}


def test_frames_parquet_and_chunks_agree(save, tmp_path, monkeypatch, tiny_blocks):
    monkeypatch.setattr(frames, "CHUNK_ROWS", 2)
    table = pl.read_csv(io.StringIO(CLEAN), schema_overrides={"item": pl.String})
    table.write_parquet(parquet := tmp_path / "a[1].parquet")
    sources = [
        save(CLEAN),
        parquet,
        save(gzip.compress(parquet.read_bytes()), "packed.gz"),
        table,
        table.lazy().with_columns(pl.col("item").cast(pl.Categorical), unused=pl.lit([1])),
        table.with_columns(pl.col("price").cast(pl.Float32)),
        table.with_columns(pl.col("price").cast(pl.Decimal(10, 2))),
        table.to_pandas().assign(unused=[object()] * 5),
        table.to_pandas().set_index("basket"),
        table.to_arrow(),
        pa.RecordBatchReader.from_stream(table.to_arrow()),
    ]
    for source in sources:
        assert everything(source) == EXPECTED


def test_pandas_codes_that_became_floats_or_are_mixed():
    table = pd.DataFrame({"basket": 1, "item": [17850, None], "utility": [2, 3]})
    assert everything(table) == {"17850": 2}
    assert everything(table.assign(item=[7, "7A"])) == {"7 7A": 5, "7A": 3, "7": 2}


def test_the_ways_to_give_a_value(save):
    path = save("Till,No,Code,Qty,Each,Cost,Sum\n1,1,a,3,1.10,0.7,9\n2,1,a,1,1.10,0.7,1\n")
    columns = {"basket": ["till", "no"], "item": "code"}
    assert len(um.read_baskets(path, **columns, count=True)) == 2
    assert everything(path, **columns, count=True) == {"a": 2}
    assert everything(path, **columns, utility="Sum") == {"a": 10}
    assert everything(path, **columns, quantity="Qty", price="Each") == {"a": 4.4}
    assert everything(path, **columns, quantity="Qty", price="Each", cost="Cost") == {"a": 1.6}
    with pytest.raises(um.UsageError, match="`utility` and `price`"):
        um.read_baskets(path, **columns, utility="Sum", price="Each")


def test_names_are_only_labels(save):
    lines = "1,10,Tea,1\n2,10,tea (broken),1\n3,10,Tea,1\n4,10,,1\n1,9,Tea,1\n1,11,,1\n"
    found = um.mine_itemsets(
        save(f"basket,item,label,utility\n{lines}"), name="label", min_length=3
    )
    assert found.to_polars().select("pattern", "item_ids").rows() == [
        (["Tea", "Tea", "11"], ["9", "10", "11"])
    ]


@pytest.mark.parametrize(
    "ordered",
    [["-1", "007", "7", "10"], ["9", "10", "9" * 30], ["10", "9", "B", "a", "é"], ["1", "1\n2"]],
)
def test_item_order(ordered):
    table = pl.DataFrame({"basket": 1, "item": ordered[::-1], "utility": 1})
    assert um.read_baskets(table).catalog.ids == ordered


def test_the_summary_counts_every_skip_and_merge(save):
    path = save("basket,item,utility\n1,tea,1\n1,Tea,-2\n2,Tea,3\n\n,a,1\n3,,1\n3,,\n3,b,\n")
    summary = um.read_baskets(path).summary
    assert summary.skipped == {"empty": 1, "blank basket": 1, "blank item": 2, "blank utility": 1}
    assert (summary.lines, summary.merged_lines) == (8, 1)
    assert (summary.merged_spellings, summary.negative_lines) == (1, 1)
    assert everything(path) == {"Tea": 2}
    assert um.read_baskets(path, case_sensitive=True).catalog.ids == ["Tea", "tea"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "$12.99", "1,200"], "1234.5 12.99 1200"),
        (["1.234,5", "12,99 €", "1.200"], "1234.5 12.99 1200"),
        (["1\u00a0234,5", "1\u202f000", "12,-"], "1234.5 1000 12"),
        (["CHF 1'234.50"], "1234.5"),
        (["₹1,23,456"], "123456"),
        (["R$ 3"], "3"),
        (["(5)", "($1.50)", "$(2)", "3-", "−4", "-$6", "$-7", "+8"], "-5 -1.5 -2 -3 -4 -6 -7 8"),
        (["1e3", "1.5E-2", ".5", "5.", "１２"], "1000 .015 .5 5 12"),
        (["1.250", "3"], "1.25 3"),
        (["9007199254740993.01"], "9007199254740993.01"),
        ([0.1 + 0.2, 5.6e-17, 1.15 * 3, 123456789.12], "0.3 0 3.45 123456789.12"),
        ([1 / 3], "0.333333333"),
    ],
)
def test_numbers(cells, expected):
    assert values(cells) == [Decimal(number) for number in expected.split()]


@pytest.mark.parametrize(
    "cell", ["three", "NaN", "inf", "#N/A", "1.2.3", "12,34.5", "-", "$", "5%", "1-2"]
)
def test_a_cell_that_is_no_number_is_named(save, cell):
    with pytest.raises(um.InputError) as error:
        um.read_baskets(save(f'Title\nbasket,item,Utility\n1,a,2\n\n1,b,"{cell}"\n'))
    assert f"Row 5, column 'Utility': {cell!r}" in str(error.value)


def test_an_ambiguous_column_is_settled_by_another_or_by_the_user(save):
    assert everything(save("basket;item;quantity;price\n1;a;1.200;0,5\n")) == {"a": 600}
    path = save("basket;item;utility\n1;a;1.200\n")
    with pytest.raises(um.InputError, match=r"'1\.200'.*`decimal"):
        um.read_baskets(path)
    assert everything(path, decimal=",") == {"a": 1200}
    assert everything(path, decimal=".") == {"a": 1.2}
    with pytest.raises(um.InputError, match=r"'2,5' has another decimal mark"):
        values(["1.5", "2,5", "3.5"])


def test_large_totals_are_rounded_openly_or_refused():
    table = pl.DataFrame({"basket": [1, 2], "item": "a", "utility": [1 / 3, 1e12]})
    data = um.read_baskets(table)
    assert (data.scale, data.summary.rounded_to) == (6, 6)
    products = table.rename({"utility": "price"}).with_columns(quantity=pl.lit(1000.5))
    assert everything(products) == {"a": pytest.approx(1000.5e12 + 333.5, abs=0.2)}
    for huge in ([4 * 10**18] * 3, [1e30], [float("inf")]):
        with pytest.raises(um.InputError, match=r"overflow|summed"):
            values(huge)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ("basket,item,utility\n", "no rows"),
        ("basket,item,utility\n1,,3\n", "blank item"),
        ("Invoice;Code;Sum\n1;a;3\n", "`item`.*'Invoice', 'Code', 'Sum'"),
        ("Invoice\tCode\tSum\n1\ta\t3\n", "`item`.*'Invoice', 'Code', 'Sum'"),
        ("basket,item,cena\n1,a,3.5\n", "`utility`.*`count`"),
        ("basket,item,item,utility\n1,a,b,3\n", "2 columns are called 'item'"),
        ("basket,item,utility\n1,a,3\n1,b,1,5\n", "Row 3 has more fields"),
        ("basket,item,utility\n1,a,$3\n1,b,4 €\n", "Row 3.*another currency"),
        ('basket,utility,item\n1,3,"a\n1,4,b\n', "Row 2 has a quote"),
        ('basket,item,utility\n1,"a,3\n1,b,4\n2,"c" d,1\n', "Row 2 has a quote"),
        (gzip.compress(CLEAN.encode())[:-9], "Cannot read"),
        (b"PAR1 and no more", "Cannot read"),
    ],
)
def test_bad_tables_get_a_clear_message(save, content, words):
    with pytest.raises(um.InputError, match=words):
        um.read_baskets(save(content))
