"""Totals that are no line's value, and columns that are no item or no id."""

import random

import pandas as pd
import polars as pl
import pytest

import utilmine as um
from tests.reading.helpers import contents, notes, singles, workbook
from tests.reading.shapes import separated, written


def orders(count=12):
    rng = random.Random(0)
    return [(n, item) for n in range(1, count) for item in rng.sample("abcd", rng.randint(1, 3))]


def test_an_orders_total_is_refused(save):
    lines, totals = save("order,item\n1,a\n1,b\n2,a\n"), save("order,total\n1,100\n2,50\n", "o.csv")
    with pytest.raises(um.InputError, match=r"'total' .* order's total"):
        um.read_baskets(lines, join=totals, utility="total")
    table = pl.DataFrame(orders(), ["basket", "item"], orient="row")
    repeated = table.with_columns(Sum=pl.col("basket") * 3.5)
    once = repeated.with_columns(pl.when(pl.col("basket").is_first_distinct()).then("Sum"))
    for source in (repeated, once):
        with pytest.raises(um.InputError, match=r"'Sum' .* order's total"):
            um.read_baskets(source, utility="Sum")
        assert um.read_baskets(source).summary.columns["count"]
    assert um.read_baskets(repeated, price="Sum").values.max() == 385
    assert um.read_baskets(repeated.rename({"Sum": "utility"})).values.max() == 385


def test_lines_of_equal_value_are_no_total():
    flavours = [(n, item, 2 + n % 2) for n in range(20) for item in ("ab", "cd")[n % 2]]
    table = pl.DataFrame(flavours, ["basket", "item", "Sum"], orient="row")
    assert singles(table, utility="Sum") == {"a": 20, "b": 20, "c": 30, "d": 30}
    assert singles(table.with_columns(Sum=1), utility="Sum") == dict.fromkeys("abcd", 10)


def test_two_tables_own_ids_are_not_joined(save):
    lines = save("id,order_id,product_id,quantity\n1,10,2,1\n2,10,3,1\n3,11,2,1\n")
    products = "id,name,price\n1,tea,1\n2,jam,10\n3,rye,100\n"
    assert singles(lines, join=save(products, "products.csv")) == {"jam": 20, "rye": 100}
    with pytest.raises(um.InputError, match=r"both have an 'id'.*'product_id'"):
        um.read_baskets(lines, join=save(products, "menu.csv"))


@pytest.mark.parametrize(
    "ids",
    [
        ["7.00001E+17", "7.00002E+17"],
        ["7,00001E+17", "7E+17"],
        ["700001234567891000", "700001234567892000"],
        [7.00001e17, 7.00002e17],
    ],
)
def test_ids_that_a_spreadsheet_rounded_are_refused(ids):
    for role in ("basket", "item"):
        with pytest.raises(um.InputError, match=f"column '{role}'.*lost digits"):
            um.read_baskets(pl.DataFrame({"basket": 1, "item": "a", "utility": 1} | {role: ids}))


def test_long_ids_are_kept():
    ids = ["700001234567891234", "700001234567891000"]
    assert len(um.read_baskets(pl.DataFrame({"basket": ids, "item": "a", "utility": 1}))) == 2


PIVOT = [["jam", "rye", "tea"], [1, 0, 1], [1, 1, 2], [0, 1, 0]]


@pytest.mark.parametrize("total", ["Grand Total", "All", "Total", "Gesamtergebnis"])
def test_a_pivots_totals_are_left_out(save, total):
    rows = [["Order", *PIVOT[0], total], *([f"A{n}", *PIVOT[n], sum(PIVOT[n])] for n in (1, 2, 3))]
    rows.append([total, 2, 2, 3, 7])
    frame = pd.DataFrame(rows[1:], columns=rows[0]).set_index("Order")
    for source in (save(separated(rows)), save(workbook(Pivot=rows), "a.xlsx"), frame):
        data = um.read_baskets(source, layout="matrix")
        assert singles(data) == {"jam": 2, "rye": 2, "tea": 3}
        assert "rows of totals left out" in notes(data)


def test_a_product_called_total_is_kept(save):
    assert singles(save("tea,Total\n1,0\n1,1\n0,1\n")) == {"tea": 2, "Total": 2}


def test_a_saved_index_is_no_item_and_row_numbers_join_no_baskets(save):
    table = pd.DataFrame({"a": [1, 0, 1], "b": [0, 1, 1]}, index=[7, 3, 9])
    for each in (table, table.rename_axis("who")):
        data = um.read_baskets(save(written(each.to_parquet)))
        assert (data.row_ids(), singles(data)) == (["7", "3", "9"], {"a": 2, "b": 2})
    for text in (
        ",tea,jam\n0,1,0\n1,0,1\n",
        "id,tea,jam\n1,1,0\n2,0,1\n",
        ",items\n0,['a']\n1,['b']\n",
    ):
        assert len(um.read_baskets([save(text), save(text, "feb.csv")])) == 4
    text = "InvoiceNo,tea,jam\n11,1,0\n12,0,1\n"
    assert len(um.read_baskets([save(text), save(text, "feb.csv")])) == 2


def test_columns_of_a_matrix_that_are_items_after_all(save):
    assert singles(save("tea,date\n1,2\n2,0\n1,3\n"), layout="matrix") == {"tea": 4, "date": 5}
    amounts = "".join(f"{n * 7 % 31}.5,1\n" for n in range(30))
    assert singles(save(f"cheese,tea\n{amounts}"), layout="matrix").keys() == {"cheese", "tea"}
    found = singles(save("CustomerID,pizza,book,date\n17850,1,0,1\n17850,1,1,0\n"))
    assert found == {"pizza": 2, "book": 1, "date": 1}


BASKETS = [["tea", "jam"], ["tea"], ["rye", "tea", "jam"], ["jam", "rye"], ["rye"]]


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize(
    "labels",
    [
        [["2024-03-01"], ["2024-03-01"], ["2024-03-02"], ["2024-03-03"], ["2024-03-03"]],
        [["A-17"], ["B-3"], ["A-9"], ["C-40"], ["A-18"]],
        [["1808"], ["2552"], ["1808"], ["1187"], ["2552"]],
        [["1808", f"0{day}/01/2024"] for day in range(1, 6)],
    ],
)
def test_rows_that_start_with_a_date_or_an_id(save, labels, separator):
    rows = [label + basket for label, basket in zip(labels, BASKETS, strict=True)]
    data = um.read_baskets(save(separated(rows, separator), "input.txt"))
    assert contents(data) == [dict.fromkeys(basket, 1) for basket in BASKETS]
    assert f"with {labels[0][0]!r}, taken to hold no items" in notes(data)


def test_rows_that_may_start_with_a_name_are_asked_about(save):
    rows = [[name, *BASKETS[n % 5]] for n, name in enumerate("ABCDEFGHIJKL" * 2)]
    with pytest.raises(um.InputError, match='`layout="rows"`'):
        um.read_baskets(save(separated(rows)))


def test_categories_that_differ_in_case_are_one(save):
    path = save("basket,item,utility\n1,brie,1\n2,feta,4\n3,gouda,8\n")
    tree = [("brie", "Cheese"), ("gouda", "Cheese"), ("feta", "cheese"), ("CHEESE", "Food")]
    assert singles(path, taxonomy=tree) == {
        "brie": 1,
        "feta": 4,
        "gouda": 8,
        "Cheese": 13,
        "Food": 13,
    }
    assert singles(path, taxonomy=tree, case_sensitive=True)["cheese"] == 4


def test_a_flag_that_is_only_on_first_lines(save):
    lines = "basket,item,utility,gift\n1,a,1,yes\n1,b,2,\n2,a,4,\n2,b,8,\n"
    assert singles(save(lines), where="gift!=yes") == {"a": 4, "b": 10}
    stated_once = "basket,item,utility,gift,paid\n1,a,1,yes,y\n1,b,2,,\n2,a,4,,y\n2,b,8,,\n"
    assert singles(save(stated_once), where="gift!=yes") == {"a": 4, "b": 8}
    path = save(lines + "".join(f"{n},a,1,yes\n{n},b,2,\n" for n in range(3, 9)))
    with pytest.raises(um.InputError, match=r"'gift'.*`fill_down.*`layout"):
        um.read_baskets(path, where="gift!=yes")
    assert singles(path, where="gift!=yes", fill_down=True) == {"a": 4, "b": 8}
    assert singles(path, where="gift!=yes", layout="lines") == {"a": 4, "b": 22}
