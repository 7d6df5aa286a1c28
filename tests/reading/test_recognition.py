"""Columns that nobody names: the same rows as if they were named, or else a question."""

import io
import random
import shlex
from datetime import datetime, timedelta

import polars as pl
import pytest

import utilmine as um
from tests.generate import as_folder
from tests.reading.helpers import contents, notes, singles, workbook
from tests.reading.shapes import in_sqlite, json_lines, separated

PRICES = {"Tea": 4.5, "Jam": 3.25, "Rye": 2.1, "Brie": 8.4, "Figs": 5.6, "Oil": 9.9}
ROLES = ["basket", "time", "customer", "item", "name", "quantity", "price"]
HEADERS = [
    "InvoiceNo,InvoiceDate,CustomerID,StockCode,Description,Quantity,UnitPrice",
    "Order #,Created at,Email,Lineitem sku,Lineitem name,Lineitem quantity,Lineitem price",
    "SalesOrderID,OrderDate,CustomerKey,ProductID,ProductName,OrderQty,order_line/price_unit",
    "Nº pedido,Fecha,Cliente,Código de producto,Descripción,Cantidad,Precio unitario",
    "Numero da Venda,Data da Venda,ID Cliente,ID Produto,Nome do produto,Qtd,Valor Unitário",
    "N° commande,Date de commande,Code client,Réf. article,Désignation,Quantité,Prix unitaire",
    "Bestellnummer,Bestelldatum,Kunden-Nr.,Artikelnr,Artikelbezeichnung,Menge,Einzelpreis",
    "Numero ordine,Data ordine,Codice cliente,Codice articolo,Descrizione,Quantità,Prezzo",
    "Bestelnummer,Besteldatum,Klantnummer,Artikelcode,Omschrijving,Aantal,Prijs per stuk",
    "nomor_struk,tgl_transaksi,id_pelanggan,kode_produk,nama_produk,jumlah,harga_satuan",
    "FİŞ NO,Sipariş Tarihi,Müşteri Kodu,Ürün Kodu,Ürün Adı,Adet,Birim Fiyatı",
    "Номер заказа,Дата заказа,Код клиента,Артикул,Наименование товара,Кол-во,Цена",
    "订单编号,下单时间,会员编号,商品编码,商品名称,数量,单价",
    "注文番号,注文日時,顧客ID,商品コード,商品名,数量,単価",
]


def shop(seed=0, baskets=40):
    rng, lines = random.Random(seed), []
    for number in range(baskets):
        order = (
            1001 + number,
            datetime(2024, 3, 13, 9) + timedelta(hours=5 * number),
            f"C{rng.randrange(9)}",
        )
        for code, name in rng.sample([*enumerate(PRICES, 501)], rng.randint(1, 4)):
            lines.append([*order, code, name, rng.randint(1, 3), PRICES[name]])
    return pl.DataFrame(lines, ROLES, orient="row")


def exported(table, headers=HEADERS[0]):
    return table.rename(dict(zip(ROLES, headers.split(","), strict=True)), strict=False)


def rows(source, **options):
    """What baskets and sequences show of all the columns."""
    jobs = um.mine_itemsets, um.mine_sequences
    found = (job(source, max_length=2, min_utility=1, **options).to_polars() for job in jobs)
    return [each.select("pattern", "utility", "support").rows() for each in found]


AMOUNT = pl.col("quantity") * pl.col("price")
DECOYS = {
    "Ship Date": pl.col("time") + pl.duration(days=pl.col("basket") % 5),
    "Date Paid": pl.col("time") + pl.duration(days=pl.col("basket") % 3),
    "Order Total": AMOUNT.sum().over("basket"),
    "Total": AMOUNT.sum().over("basket"),
    "Subtotal": pl.when(pl.col("basket").is_first_distinct()).then(AMOUNT.sum().over("basket")),
    "Line Total": AMOUNT,
    "Total incl. tax": AMOUNT * 1.2,
    "Amount": AMOUNT * 1.2,
    "Total Quantity": pl.col("quantity").sum().over("basket"),
    "Line ID": pl.int_range(pl.len()),
    "id": pl.int_range(pl.len()),
    "Transaction ID": pl.int_range(pl.len()) + 9000,
    "Order Item ID": pl.int_range(pl.len()) + 70,
    "Item No": pl.int_range(pl.len()).over("basket") + 1,
    "Receipt ID": pl.lit("7E+17"),
    "SKU": pl.lit(None, pl.String),
    "Client ID": pl.lit(None, pl.String),
    "Order Reference": pl.lit(None, pl.String),
    "Product Category": pl.col("item") % 2,
    "Seller ID": pl.col("basket") % 4,
    "Status": pl.lit("Completed"),
}


@pytest.mark.parametrize("headers", HEADERS)
def test_headers_in_twelve_languages(headers):
    data = um.read_baskets(exported(shop(), headers))
    assert data.summary.columns == dict(zip(ROLES, headers.split(","), strict=True))


def test_an_online_order_is_a_basket_and_a_bonus_is_none(save):
    path = save("Número Pedido OnLine,bonus,item,utility\n1,0,a,1\n1,5,b,2\n2,0,a,4\n")
    assert contents(um.read_baskets(path)) == [{"a": 1, "b": 2}, {"a": 4}]


@pytest.mark.parametrize("seed", range(120))
def test_shuffled_columns_and_decoys_give_the_same_rows_or_a_question(save, seed):
    rng = random.Random(seed)
    table = shop(seed, rng.choice([25, 60, 1200]))
    decoys = dict(rng.sample([*DECOYS.items()], rng.randint(1, 6)))
    messy = exported(table.with_columns(**decoys), rng.choice(HEADERS))
    messy = messy.select(rng.sample(messy.columns, messy.width))
    messy = messy.sample(
        fraction=1, shuffle=rng.random() < 0.3 and "Subtotal" not in decoys, seed=seed
    )
    source = save(messy.write_csv(datetime_format="%d/%m/%Y %H:%M")) if seed % 2 else messy
    try:
        found = rows(source)
    except um.InputError as error:
        assert "could be" in str(error)
    else:
        assert found == rows(table, name="name"), messy.columns


def test_the_usual_decoys_raise_no_question():
    assert rows(exported(shop().with_columns(**DECOYS).drop("Total Quantity"))) == rows(shop())


def test_every_source_and_a_cluster(save, tmp_path, inline_cluster):
    table, expected = exported(shop()), rows(shop())
    text = table.with_columns(pl.col("InvoiceDate").dt.to_string("%F %R"))
    facts, products = (
        ["InvoiceNo", "InvoiceDate", "CustomerID"],
        ["StockCode", "Description", "UnitPrice"],
    )
    nested = text.group_by(facts).agg(lines=pl.struct(pl.exclude(facts)))
    sources = [
        table.to_pandas(),
        save(
            workbook(Notes=[["Order", "Item"]], Sales=[["March"], table.columns, *table.rows()]),
            "a",
        ),
        save(in_sqlite(sales=text, products=text.select(products).unique()), "b"),
        save(json_lines(text.to_dicts()), "c"),
        save(nested.write_json(), "d"),
        nested,
        [save(table[:50].write_csv(), "e"), table[50:]],
    ]
    for source in sources[:1] + sources[2:]:
        assert rows(source) == expected
    assert rows(sources[1], sheet="Sales") == expected
    others = {"join": table.select(facts).unique(), "items": table.select(products).unique()}
    assert rows(table.select("InvoiceNo", "StockCode", "Quantity"), **others) == expected
    assert rows(as_folder(table, tmp_path / "sales"), cluster=inline_cluster) == expected


def test_the_choice_is_data_and_a_line_of_flags(save, command):
    path = save(exported(shop(), HEADERS[1]).write_csv())
    chosen = um.read_baskets(path).summary.columns
    assert rows(path, **chosen) == rows(path)
    found = command("itemsets", path)
    flags = shlex.split(found.stderr.splitlines()[0].removeprefix("Columns:"))
    assert flags[:4] == ["--basket", "Order #", "--item", "Lineitem sku"]
    assert command("itemsets", path, *flags).stdout == found.stdout


def test_a_named_column_wins_and_an_empty_name_means_none():
    table = exported(shop().with_columns(Net=AMOUNT * 0.9))
    assert um.read_baskets(table).summary.columns["utility"] == "Net"
    for options in ({"utility": ""}, {"price": "UnitPrice"}, {"quantity": "Quantity"}):
        assert rows(table, **options) == rows(shop())
    assert um.read_baskets(table, item="Description").catalog.ids == sorted(PRICES)
    bare = um.read_baskets(table, name="", customer="", time="")
    assert (bare.catalog.named, [*bare.tags]) == (False, ["id"])
    assert um.read_baskets(table, basket="").summary.columns["basket"] == ["CustomerID", "day"]


def test_a_table_of_the_roles_own_names_is_taken_at_its_word():
    assert rows(shop().with_columns(net_amount=AMOUNT / 2, item_id=1)) == rows(shop())


@pytest.mark.parametrize(
    ("values", "chosen"),
    [
        ({"Gross Sales": AMOUNT, "Net Sales": AMOUNT - 0.5}, {"utility": "Net Sales"}),
        ({"Subtotal": AMOUNT, "Total": AMOUNT * 1.2}, {"utility": "Subtotal"}),
        ({"Profit": AMOUNT / 4, "Sales": AMOUNT}, {"utility": "Sales"}),
        ({"Profit": AMOUNT / 4}, {"utility": "Profit"}),
        ({"Net Price": AMOUNT}, {"utility": "Net Price"}),
        ({"Net Price": pl.col("price")}, {"price": "Net Price"}),
        ({"Amount": pl.col("price")}, {"price": "Amount"}),
        ({"Order Total": DECOYS["Total"]}, {"count": True}),
    ],
)
def test_which_value(values, chosen):
    columns = um.read_baskets(exported(shop().with_columns(**values).drop("price"))).summary.columns
    assert {key: columns[key] for key in columns.keys() & {"utility", "price", "count"}} == chosen


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("basket,item,Amount A,Amount B", "'Amount A' or 'Amount B'"),
        ("Order ID,Invoice ID,item,utility", "basket column.*'Order ID' or 'Invoice ID'"),
        ("Paragon,Towar,utility,x", "basket column.*'Paragon'.*item column.*'Towar'"),
    ],
)
def test_a_question_comes_with_a_command_that_works(save, command, header, words):
    path = save(f"{header}\n1,7,4,1\n1,8,3,9\n2,7,5,2\n2,7,2,6\n3,8,4,1\n")
    with pytest.raises(um.InputError, match=words):
        um.read_baskets(path)
    _, *suggested = shlex.split(command("itemsets", path).stderr.partition("Try: ")[2])
    assert command(*suggested).returncode == 0


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize(("baskets", "period"), [(60, "1d"), (3000, "1y")])
def test_receipt_numbers_that_restart(save, baskets, period, is_piped):
    """After a year, they restart far below the rows that are sampled."""
    table = shop(baskets=baskets).with_columns(
        pl.col("time") - timedelta(days=72), store=pl.col("basket") % 2
    )
    for keys, ids in [([], ["day"]), (["store"], ["store", "day"])]:
        restarted = pl.col("basket").rank("dense").over(pl.col("time").dt.truncate(period), *keys)
        text = exported(table.with_columns(restarted).drop({"store"} - {*keys})).write_csv()
        found = um.mine_itemsets(io.StringIO(text) if is_piped else save(text), max_length=2)
        assert found.to_polars().equals(um.mine_itemsets(table, max_length=2).to_polars())
        assert um.read_baskets(save(text)).summary.columns["basket"] == ["InvoiceNo", *ids]


def test_an_order_may_go_on_past_midnight():
    late = pl.col("time").dt.truncate("1d") + pl.duration(
        hours=23, minutes=59 + pl.int_range(pl.len()).over("basket")
    )
    table = shop().with_columns(time=late)
    assert um.read_baskets(exported(table)).summary.columns["basket"] == "InvoiceNo"


def test_without_an_order_id_a_basket_is_a_customers_day():
    table = shop()
    days = table.with_columns(basket=pl.format("{}{}", "customer", pl.col("time").dt.date()))
    for source in (table.drop("basket"), table.with_columns(basket=pl.int_range(pl.len()))):
        assert rows(exported(source))[0] == rows(days)[0]
    alone = exported(table.with_columns(basket=pl.int_range(pl.len())).drop("customer"))
    assert "every basket has one line" in notes(um.read_baskets(alone))


def test_a_line_without_an_id_goes_by_its_name():
    table = pl.concat(
        [shop(baskets=900), shop().head(1).with_columns(item=None, name=pl.lit("Gift"))]
    )
    assert "Gift" in singles(exported(table))


def test_dates_that_are_numbers():
    for form in ("%Y%m%d", "%s"):
        table = shop().with_columns(pl.col("time").dt.date())
        numbered = exported(
            table.with_columns(pl.col("time").cast(pl.Datetime).dt.to_string(form).cast(int))
        )
        assert rows(numbered, since="2024-03-15") == rows(table, since="2024-03-15")


def test_an_unsure_column_stops_only_a_job_that_needs_it():
    unsure = exported(shop().with_columns(time=pl.format("0{}/02/2024", pl.col("basket") % 3 + 3)))
    assert "no time was used" in notes(um.read_baskets(unsure))
    with pytest.raises(um.InputError, match="`time_format`"):
        um.read_sequences(unsure)
    two = exported(shop().with_columns(client_id=pl.col("basket") % 2))
    assert "no customer was used" in notes(um.read_baskets(two))
    with pytest.raises(um.InputError, match="'CustomerID' or 'client_id'"):
        um.read_sequences(two)


def test_a_job_reads_only_the_columns_that_it_needs():
    rows_read = []

    def counted(cells):
        rows_read.append(len(cells))
        return cells

    table = exported(shop(baskets=3000))
    watched = pl.col("InvoiceDate", "CustomerID").map_batches(
        counted, pl.self_dtype(), is_elementwise=True
    )
    um.mine_itemsets(table.lazy().with_columns(watched))
    assert 0 < sum(rows_read) <= 2 * 2000 < len(table)


def test_a_contrast_counts_customers_only_if_they_are_named():
    table = exported(shop().with_columns(kind=pl.col("customer") < "C4"))
    for source in (table, um.read_baskets(table, group="kind")):
        assert "The unit is the basket" in "".join(um.contrast_itemsets(source, group="kind").notes)
    named = um.contrast_itemsets(table, group="kind", customer="CustomerID")
    assert "The unit is the customer" in "".join(named.notes)


def test_bare_ids_point_to_the_product_tables_text():
    products = shop().select("item", kind="name", pack=pl.lit("1 KG")).unique()
    assert '`name="kind"` shows' in notes(um.read_baskets(shop().drop("name"), items=products))


@pytest.mark.parametrize(
    ("header", "void", "sold"),
    [
        ("Status", "Cancelled", "Shipped"),
        ("order_status", "wc-failed", "Cancellation requested"),
        ("Void?", "TRUE", "FALSE"),
        ("Cancelled at", "2024-03-05 10:00", ""),
        ("Estado", "Anulada", "Entregado"),
        ("订单状态", "已取消", "未取消"),
    ],
)
def test_void_lines_are_left_out_and_counted(save, header, void, sold):
    lines = [[1, "tea", 4, sold], [1, "jam", 3, void], [2, "tea", 8, void], [3, "rye", 1, sold]]
    path = save(separated([["basket", "item", "utility", header], *lines]))
    assert contents(data := um.read_baskets(path)) == [{"tea": 4}, {"rye": 1}]
    assert f'2 lines skipped: cancelled or void by {header!r}; `status=""`' in notes(data)
    assert singles(path, status="") == {"tea": 12, "jam": 3, "rye": 1}
    assert singles(path, where={header: void}) == {"tea": 8, "jam": 3}


def test_a_status_on_an_orders_first_line_voids_it_all(save):
    path = save("basket,item,utility,status\n1,a,1,voided\n1,b,2,\n2,a,4,paid\n2,b,8,\n")
    assert singles(path) == {"a": 4, "b": 8}


RETURNED = """InvoiceNo,StockCode,Quantity,InvoiceDate,UnitPrice,CustomerID
1,tea,1,2024-03-01 09:00,4,7
1,urn,900,2024-03-01 09:00,20,7
C2,urn,-900,2024-03-01 09:12,20,7
3,tea,2,2024-03-02 10:00,4,8
C4,jam,-1,2024-03-02 10:00,3,9
"""


def test_returns_are_netted_by_default(save):
    data = um.read_baskets(path := save(RETURNED))
    assert contents(data) == [{"tea": 4}, {"tea": 8}, {"jam": -3}]
    assert "returns were worth 18,003, and 18,000 of that cancelled earlier purchases" in notes(
        data
    )
    assert singles(path, count=True) == {"tea": 2}
    for options in ({"returns": "keep"}, {"customer": ""}):
        assert contents(um.read_baskets(path, **options))[0] == {"tea": 4, "urn": 18_000}
    assert singles(path, count=True, customer="") == {"tea": 2, "urn": 1}


@pytest.mark.parametrize("splits_a_basket", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_late_returns_are_netted_wherever_the_job_runs(
    save, tmp_path, inline_cluster, seed, splits_a_basket
):
    sold = shop(seed, 1000).with_columns(pl.when(pl.col("basket") % 7 > 0).then("customer"))
    returned = sold.drop_nulls().filter(pl.col("name") == "Oil")
    returned = returned.with_columns(
        pl.col("basket") + 5000, pl.col("time") + timedelta(minutes=9), -pl.col("quantity")
    )
    expected = rows(sold.filter((pl.col("name") != "Oil") | pl.col("customer").is_null()))
    if splits_a_basket:
        sold = sold.with_columns(pl.when(pl.col("basket").is_first_distinct()).then("customer"))
    table = exported(pl.concat([sold, returned]))
    assert rows(save(table.write_csv())) == expected
    assert rows(as_folder(table, tmp_path / "sales"), cluster=inline_cluster) == expected
