"""Workbooks, several files, product tables and returns."""

import io
from datetime import datetime

import polars as pl
import pytest
import xlwt

import utilmine as um
from tests.reading.helpers import notes, singles, workbook

HEADER = ["Basket", "Item", "Utility"]


def test_a_workbook_with_notes_a_title_and_mixed_codes(save):
    lines = [[n, 123, 0.1] for n in range(1500)] + [[], [1, "85123A", 1.1 * 3], [1, "00123", "2"]]
    lines += [[1, code, 1] for code in ("NA", "null", "N/A")]
    path = save(workbook(Notes=[["Read me"]], Sales=[["March"], [], HEADER, *lines]), "sales.xlsx")
    assert singles(path) == {"123": 150, "85123A": 3.3, "00123": 2, "NA": 1, "null": 1, "N/A": 1}


def test_an_old_workbook(tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("Sales")
    for row, cells in enumerate([HEADER, [1, 7, 2.5], [1, "7A", 1]]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path := tmp_path / "sales.xls")
    assert singles(path) == {"7": 2.5, "7A": 1}


def test_workbook_dates(save):
    lines = [["c", datetime(2024, 2, 1), "b", 1], ["c", datetime(2024, 1, 2, 9), "a", 1]]
    path = save(workbook(Sales=[["customer", "time", "item", "utility"], *lines]), "sales.xlsx")
    assert um.mine_sequences(path, max_gap="30d").to_polars()["pattern"][0].to_list() == [
        ["a"],
        ["b"],
    ]


def test_choosing_sheets(save):
    path = save(workbook(May=[HEADER, [1, "a", 1]], June=[HEADER, [2, "a", 2]]), "sales.xlsx")
    with pytest.raises(um.UsageError, match=r"'May', 'June'.*`sheet`"):
        um.read_baskets(path)
    assert [singles(path, sheet=s)["a"] for s in ("june", 2, ["May", "June"])] == [2, 1, 3]
    with pytest.raises(um.UsageError, match="no sheet 'July'"):
        um.read_baskets(path, sheet="July")


@pytest.mark.parametrize("cell", ["#DIV/0!", "n/a"])
def test_a_bad_cell_is_not_a_blank(save, cell):
    rows = [[], [None, *HEADER], [None, 1, "a", 1], [None, 1, "b", cell]]
    with pytest.raises(um.InputError, match="Row 4, column 'Utility'"):
        um.read_baskets(save(workbook(Sales=rows), "sales.xlsx"))


def test_a_zip_that_is_no_workbook(save):
    with pytest.raises(um.InputError, match="as a workbook"):
        um.read_baskets(save(b"PK\x03\x04 and no more"))


def test_several_files_and_standard_input(save, command):
    first, second = (
        save("basket,item,utility\n1,a,1.5\n"),
        save("Utility;Item;Basket\n2;A;2\n", "b.csv"),
    )
    frame = pl.DataFrame({"basket": [1], "item": ["a"], "utility": [4]})
    assert singles([first, second, frame, io.StringIO("basket,item,utility\n3,a,8")]) == {"a": 15.5}
    assert singles([save("1:1:1\n", "a.txt"), save("@ITEM=1=a\n1:2:2\n", "b.txt")]) == {"a": 3}
    assert (
        "a,1,3.5," in command("itemsets", first, "-", input="basket,item,utility\n2,a,2\n").stdout
    )
    with pytest.raises(um.InputError, match=r"Row 2 of .*b\.csv"):
        um.read_baskets([first, save("basket,item,utility\n1,a,x\n", "b.csv")])
    with pytest.raises(um.InputError, match="twice"):
        um.read_baskets([first, first])


def test_a_folder_of_parquet_files(tmp_path):
    table = pl.DataFrame({"store": [1, 2], "basket": 1, "item": "a", "utility": [1, 2]})
    table.write_parquet(tmp_path / "sales", partition_by="store")
    assert len(um.read_baskets(tmp_path / "sales", basket=["store", "basket"])) == 2


LINES = "basket,Code,quantity\n1,t1,2\n1,t2,1\n2,J,3\n"
PRODUCTS = """Products
Code;Name;Price;Margin;Aisle
T1;Green;1,50;0,5;Tea
T2;Black;2;1;Tea
J;Jam;4;-1;
X;;n/a;;
"""


def test_a_product_table_gives_names_prices_and_categories(save):
    lines, options = save(LINES), {"item": "code", "items": save(PRODUCTS, "products.csv")}
    assert singles(lines, **options) == {"Jam": 12, "Green": 3, "Black": 2}
    assert singles(lines, price="Margin", **options) == {"Green": 1, "Black": 1}
    assert singles(lines, count=True, **options) == {"Jam": 1, "Green": 1, "Black": 1}
    assert singles(lines, level="Aisle", **options) == {"Tea": 5}
    assert um.read_baskets(lines, level="Aisle", **options).summary.skipped == {"no Aisle": 1}
    assert singles(save("basket,code\n1,J\n1,J\n"), **options) == {"Jam": 8}
    assert "one unit" in notes(um.read_baskets(save("basket,code\n1,J\n"), **options))
    assert singles(save("basket,code,quantity,price\n1,J,1,9\n"), **options) == {"Jam": 9}
    assert singles(save("basket,code,utility\n1,J,7\n"), **options) == {"Jam": 7}


def test_items_missing_from_the_product_table(save):
    lines = save(LINES + "3,new,1\n")
    options = {
        "item": "code",
        "items": save(PRODUCTS.replace("Code", "Id"), "p.csv"),
        "items_key": "id",
    }
    assert um.read_baskets(lines, count=True, **options).summary.unlisted_items == 1
    assert singles(lines, count=True, **options)["new"] == 1
    with pytest.raises(um.InputError, match="no 'Price' for 1 of the items sold: 'new'"):
        um.read_baskets(lines, **options)
    with pytest.raises(um.InputError, match=r"Row 6 of .*p\.csv, column 'Price': 'n/a'"):
        um.read_baskets(save(LINES + "3,X,1\n"), **options)
    with pytest.raises(um.InputError, match=r"'j' is in .* more than once"):
        um.read_baskets(save(LINES), item="code", items=save(PRODUCTS + "J;Jam;5;;\n", "p.csv"))


def test_a_level_can_be_a_column_of_the_lines(save):
    path = save("basket,item,aisle,utility\n1,a,Tea,1\n1,b,tea,2\n1,c,Tea,4\n")
    assert singles(path, level="aisle") == {"Tea": 7}


RETURNS = """basket,customer,time,item,quantity,price,cost
1,ann,2024-01-01,mug,4,2,0
1,ann,2024-01-01,tea,1,1,3
2,ann,2024-01-05,mug,2,3,0
C3,ann,2024-01-09,mug,-3,3,0
4,ann,2024-01-20,mug,1,5,0
C5,bob,2024-01-02,mug,-1,2,0
6,bob,2024-01-03,mug,1,7,0
7,,,mug,1,100,0
"""


@pytest.mark.parametrize(
    ("returns", "expected"),
    [
        ("keep", {"1": 6, "2": 6, "C3": -9, "4": 5, "C5": -2, "6": 7, "7": 100}),
        ("drop", {"1": 6, "2": 6, "4": 5, "6": 7, "7": 100}),
        ("net", {"1": 4, "4": 5, "C5": -2, "6": 7, "7": 100}),
    ],
)
def test_returns(returns, expected):
    table = pl.read_csv(RETURNS.encode(), infer_schema=False)
    for rows in (table, table.reverse()):
        data = um.read_baskets(rows, cost="cost", returns=returns)
        totals = [
            sum(data.values[a:b]) for a, b in zip(data.offsets, data.offsets[1:], strict=False)
        ]
        assert dict(zip(data.tags["id"].names, totals, strict=True)) == expected


def test_netting_needs_customers_and_amounts(save):
    with pytest.raises(um.InputError, match="`customer`"):
        um.read_baskets(save("basket,item,utility\n1,a,1\n"), returns="net")
    with pytest.raises(um.UsageError, match="`quantity`"):
        um.read_baskets(save(RETURNS), returns="drop", count=True, quantity="")
    assert um.read_sequences(save(RETURNS), returns="net").summary.negative_lines == 1
