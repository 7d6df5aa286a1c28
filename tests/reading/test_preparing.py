"""Joining, filtering and discounting lines, and the message about missing columns."""

from datetime import date

import polars as pl
import pytest

import utilmine as um
from tests.generate import as_folder
from tests.reading.helpers import singles
from tests.reading.shapes import in_sqlite

LINES = (
    "order_id,item,quantity,price\n1,kettle,1,30\n2,tea,2,4\n3,kettle,1,30\n4,tea,1,4\n5,tea,9,4\n"
)
ORDERS = (
    "Order_ID;customer;time\n1;C1;2031-03-01\n2;C1;2031-03-04\n3.0;C2;2031-03-02\n4;C2;2031-03-09\n"
)


def test_joining_orders_and_customers(save, tiny_blocks):
    lines, orders = save(LINES), save(ORDERS + "4;C2;2031-03-09\n", "orders.csv")
    found = um.mine_sequences(lines, join=orders, top=1)
    assert (found[0].utility, found[0].support) == (72, 2)
    assert "1 line without a match in orders.csv" in found.notes
    with pytest.raises(um.UtilmineError, match=r"orders\.csv"):
        found.write(orders)
    customers = [{"customer": "C1", "country": "FR"}, {"customer": "C2", "country": "UK"}]
    french = singles(lines, basket="order_id", join=[orders, customers], where={"country": "FR"})
    assert french == {"kettle": 30, "tea": 8}
    tables = {"a": pl.read_csv(lines), "b": pl.read_csv(orders, separator=";")}
    shop = save(in_sqlite(**tables), "shop.db")
    assert um.mine_sequences(shop, sheet="a", join=shop, top=1)[0].utility == 72


@pytest.mark.parametrize(
    ("orders", "words"),
    [
        (ORDERS + "4;C3;2031-03-09\n", "'4' is in .* with different 'customer'"),
        (ORDERS.replace("Order_ID", "no"), "shares none of 'no', 'customer'"),
        (ORDERS.replace("time", "price"), "shares 2: 'Order_ID', 'price'"),
        (ORDERS.replace("\n", "\nX").rstrip("X"), "No line's 'order_id' is in"),
    ],
)
def test_a_join_that_cannot_be_made(save, orders, words):
    with pytest.raises(um.InputError, match=words):
        um.read_sequences(save(LINES), join=save(orders, "orders.csv"))


SALES = """basket,item,utility,country,time
1,a,1,FR,31/01/2024 09:00
2,a,2,UK,01/02/2024 00:00
3,a,4,France ,02/02/2024 23:59
4,a,8,,03/02/2024 00:00
"""


@pytest.mark.parametrize(
    ("options", "total"),
    [
        ({"where": "country=fr"}, 1),
        ({"where": ["country=FR", "Country=France"]}, 5),
        ({"where": ["country!=FR", "country!=UK"]}, 12),
        ({"where": ["country=FR", "country=UK", "basket!=1"]}, 2),
        ({"where": {"basket": [1, 4]}}, 9),
        ({"where": "country="}, 8),
        ({"since": "2024-02-01", "until": "2024-02-02"}, 6),
        ({"since": date(2024, 2, 2)}, 12),
        ({"until": "2024-01-31 09:00"}, 1),
        ({"where": "country!=FR", "until": "2024-02-01"}, 2),
    ],
)
def test_filters(save, tmp_path, inline_cluster, options, total):
    folder = as_folder(pl.read_csv(path := save(SALES)), tmp_path / "sales")
    assert (
        singles(path, **options)
        == singles(folder, cluster=inline_cluster, **options)
        == {"a": total}
    )
    assert um.read_sequences(path, customer="basket", **options).values.sum() == total


def test_the_lines_left_out_still_settle_the_decimal_mark(save):
    path = save('basket,item,utility\n1,a,1.200\n2,b,"2,5"\n')
    assert singles(path, where="item=a") == {"a": 1200}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"where": "land=FR"}, "no column 'land' for `where`"),
        ({"where": "country=Frances"}, "No line has 'Frances'.*include 'France'"),
        ({"where": "country!=DE"}, "No line has 'DE'"),
        ({"where": "utility>=2"}, "COLUMN=VALUE"),
        ({"since": "2025-01-01"}, "4 lines skipped: before `since`"),
        ({"since": "2024-01-01", "time": "utility"}, "`since` needs dates"),
    ],
)
def test_a_filter_that_cannot_be_meant(save, options, words):
    with pytest.raises(um.UtilmineError, match=words):
        um.read_baskets(save(SALES), **options)


def test_discounts(save):
    text = "basket;item;quantity;price;cost;off\n1;a;2;10;1;0,25\n1;b;5;4;1;\n2;c;1;4;1;12,5 %\n"
    assert singles(save(text), discount="off") == {"b": 20, "a": 15, "c": 3.5}
    assert singles(save(text), discount="off", cost="cost") == {"b": 15, "a": 13, "c": 2.5}
    assert singles(save(text))["a"] == 20
    with pytest.raises(um.InputError, match="Row 2, column 'off': '25' is not a rate"):
        um.read_baskets(save(text.replace("0,25", "25")), discount="off")


def test_the_command_takes_the_options(save, command):
    flags = [
        "--join",
        save(ORDERS, "orders.csv"),
        "--where",
        "customer!=C2",
        "--until",
        "2031-03-04",
    ]
    assert "kettle > tea,2,38," in command("sequences", save(LINES), *flags).stdout
