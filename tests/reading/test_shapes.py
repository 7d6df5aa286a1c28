"""Baskets in rows, matrices, lists, JSON and archives."""

import json
import random
import tracemalloc
import uuid
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import utilmine as um
from tests.generate import utilities
from tests.reading.helpers import contents, singles, workbook
from tests.reading.shapes import SHAPES, in_sqlite, json_lines, padded, separated, zipped
from utilmine import limits
from utilmine.reading.formats import json as records
from utilmine.reading.formats import part as frames

NAMES = ["tea", "oat milk", "Käse", 'Pizza 12"', "a,b", "it's", "NA", "x\\y", "[big]", "007a"]
BASKETS = [["tea", "jam", "oat milk"], ["tea", "jam"], ["rye bread"], ["jam", "tea", "rye bread"]]


def counts(baskets):
    return [dict(Counter(basket)) for basket in baskets]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(4))
def test_any_shape_gives_the_same_rows(save, request, monkeypatch, shape, seed):
    if seed % 2:
        request.getfixturevalue("tiny_blocks")
        monkeypatch.setattr(frames, "CHUNK_ROWS", 8)
        monkeypatch.setattr(records, "_BATCH_BYTES", 200)
    rng, (make, options) = random.Random(seed), SHAPES[shape]
    baskets = [
        {item: rng.randint(1, 3) for item in rng.sample(NAMES, rng.randint(1, 5))}
        for _ in range(rng.randint(6, 30))
    ]
    source = save(made, "data") if isinstance(made := make(baskets), bytes) else made
    data = um.read_baskets(source, **options)
    by_id = dict(zip(map(int, data.row_ids()), contents(data), strict=True))
    assert [by_id[number] for number in sorted(by_id)] == baskets


MANY = BASKETS * 6
PLAIN_ROWS = {
    "ragged": separated(MANY),
    "semicolons": separated(MANY, ";"),
    "tabs": separated(MANY, "\t"),
    "padded": separated(padded(MANY)),
    "blank first row": separated([[""] * 9, *MANY]),
    "numbered": separated([number, *row] for number, row in enumerate(padded(MANY), 10)),
    "transaction ids": separated(
        [("TID", "Items"), *((f"T{n + 10}", *r) for n, r in enumerate(MANY))]
    ),
    "sizes": separated(
        padded([["Item(s)", "Item 1", "Item 2", "Item 3"], *([len(row), *row] for row in MANY)])
    ),
    "saved by pandas": pd.DataFrame(padded(MANY)).to_csv(index=False),
    "each row in one cell": separated([",".join(row)] for row in MANY),
    "python lists": "\n".join(map(repr, MANY)),
    "json document": json.dumps(MANY),
    "workbook": workbook(Sales=MANY),
}


@pytest.mark.parametrize("variant", PLAIN_ROWS)
def test_plain_rows_need_no_option(save, variant):
    assert contents(um.read_baskets(save(PLAIN_ROWS[variant]))) == counts(MANY)


def test_a_first_row_in_capitals_is_still_a_basket(save):
    data = um.read_baskets(save("TEA,JAM\njam,rye,tea\ntea\nrye,jam\n"))
    assert contents(data) == counts(
        [["tea", "jam"], ["jam", "rye", "tea"], ["tea"], ["rye", "jam"]]
    )


def test_small_files_of_rows(save):
    found = um.mine_itemsets(save(separated(BASKETS)), min_length=2, min_support=2)
    assert utilities(found) == {"jam tea": 6}
    assert "read as baskets of plain items; the first is 'tea', 'jam', 'oat milk'" in found.notes
    assert singles(save("tea jam rye\ntea  jam\nbun tea\n", "a.txt"))["tea"] == 3
    assert singles(save("a b\ta\nb\ta\tc\nd\tc\n", "a.txt"))["a b"] == 1
    path = save(separated(padded(BASKETS)))
    assert contents(um.read_baskets(path)) == counts(BASKETS)
    assert len(um.read_baskets([path, save(separated(BASKETS), "b.csv")], layout="rows")) == 8
    assert singles(path, layout="rows", items={n: 2.5 for b in BASKETS for n in b})["tea"] == 7.5


@pytest.mark.parametrize(
    "content",
    [
        "Sales\nNo,Code,Sum\n1,a,3\n1,b,4\nTotal,7\n",
        "No,Code,Sum,Note\n1,a,3\n1,b,4,gift\n2,a,1\n3,b,1\n",
        "No Code Sum\n1 a 3\n1 b 4\n",
        "1,a,3\n1,b,4\n",
        "id,street,town\n" + "a,High St,York\nb,Hill, Top,Bath\nc,York,Hull\n" * 3,
        "who,what\nann,tea\nann,jam\nbob,tea\n",
    ],
)
def test_a_table_is_not_taken_for_rows(save, content):
    with pytest.raises(um.InputError, match=r"Name the (basket|item) column"):
        um.read_baskets(save(content, "input.txt"))


def test_rows_with_labels(save):
    path = save("Order,Shop,Item 1,Item 2\n7,north,tea,jam\n8,south,tea,\n7,north,rye,\n")
    data = um.read_baskets(path, layout="rows", basket="order", where="shop=north")
    assert (data.row_ids(), contents(data)) == (["7"], counts([["tea", "jam", "rye"]]))


def test_histories(save):
    clicks = [["home", "search", "cart"], ["home", "cart"], ["search", "home"]]
    steps = [[[click] for click in row] for row in clicks]
    files = [separated(clicks, " "), separated(clicks), json_lines(steps), json.dumps(clicks)]
    files += [separated([",".join(row)] for row in clicks)]
    for source in (
        clicks,
        steps,
        pd.Series(steps),
        *(save(f, f"{n}") for n, f in enumerate(files)),
    ):
        found = um.mine_sequences(source, min_length=2, min_support=2).to_polars()
        assert found.select("pattern", "utility").rows() == [([["home"], ["cart"]], 4)]
    assert um.describe(steps).kind == "sequence"
    assert um.explain([[["a", "b"], ["c"]]], pattern="a + b > c")[0].utility == 3
    with pytest.raises(um.InputError, match="histories"):
        um.read_baskets(steps)


ONE_HOT = pd.DataFrame({"tea": [1, 1, 0, 1], "jam": [1, 1, 0, 0], "date": [0, 1, 1, 0]})


def test_one_hot_tables_need_no_option(save):
    flags, ids = ONE_HOT.astype(bool), pd.Index([536365, 536366, 536370, 536371], name="InvoiceNo")
    tables = [ONE_HOT, flags, ONE_HOT.where(flags), ONE_HOT.set_index(ids), flags.set_index(ids)]
    files = [save(t.to_csv(), f"{n}.csv") for n, t in enumerate(tables)]
    files += [save(f"Title\n{flags.to_csv(index=False, sep=';')}", "titled.csv")]
    sparse = [flags.astype(pd.SparseDtype(bool)), ONE_HOT.astype(pd.SparseDtype(int, 0))]
    for source in (*tables, *files, *sparse, pl.from_pandas(flags)):
        assert singles(source) == {"tea": 3, "jam": 2, "date": 2}


@pytest.mark.parametrize("cell", ["n/a", "about 1", "2"])
def test_an_odd_cell_does_not_make_an_item_the_index(save, cell):
    with pytest.raises(um.InputError, match='`layout="matrix"`'):
        um.read_baskets(save(f"tea,jam,rye\n{cell},1,0\n" + "1,0,1\n0,1,1\n" * 9))


def test_items_that_are_called_like_headers(save):
    for rows in (
        [["item1", "item2", "item3"], ["item2", "item3"], ["item1"], ["item3", "item1"]],
        [["product", "cart"], ["home", "item", "cart"], ["product"], ["cart", "home"]],
    ):
        assert contents(um.read_baskets(save(separated(rows)))) == counts(rows)


def test_a_matrix_of_quantities(save):
    path = save("basket,tea,jam,rye\n1,2,1,0\n2,1,3,1\n3,0,0,2\n4,0e0,,0.00\n")
    prices = save("item,price\ntea,4\njam,3\nrye,2\n", "prices.csv")
    with pytest.raises(um.InputError, match='`layout="matrix"`'):
        um.read_baskets(path)
    assert singles(path, layout="matrix") == {"jam": 4, "rye": 3, "tea": 3}
    assert singles(path, layout="matrix", count=True) == {"jam": 2, "rye": 2, "tea": 2}
    found = um.mine_itemsets(path, layout="matrix", items=prices, min_length=2, min_support=2)
    assert utilities(found) == {"jam tea": 24}
    assert "1 row skipped: no items" in found.notes
    with pytest.raises(um.InputError, match="Row 1,302, column 'jam': '2' is not 0 or 1"):
        um.read_baskets(save("tea,jam\n" + "1,0\n" * 1300 + "1,2\n"))
    with pytest.raises(um.InputError, match="column 'shop': 'north' is not a quantity"):
        um.read_baskets(save("tea,shop\n1,north\n1,south\n"), layout="matrix")
    path = save("customer,time,tea,jam\nann,1,2,0\nann,2,0,3\n")
    assert um.mine_sequences(path, layout="matrix", top=1)[0].utility == 5


def test_a_sparse_frame_is_never_made_dense(monkeypatch):
    rows, items = 500_000, 60
    column = np.zeros(rows, bool)
    column[[5, rows - 1]] = True
    table = pd.DataFrame({f"i{n}": pd.arrays.SparseArray(column) for n in range(items)})
    um.read_baskets(table.head(9))
    monkeypatch.delattr(pd.arrays.SparseArray, "to_dense")
    tracemalloc.start()
    data, (_, peak) = um.read_baskets(table), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (data.row_ids(), len(data.items)) == (["6", str(rows)], 2 * items)
    assert peak < rows * items / 3


def test_a_named_index_holds_no_items():
    lines = pd.DataFrame({"who": [7, 7, 14], "day": 1, "what": ["a", "b", "a"], "n": [2, 1, 1]})
    for keys in (["who"], ["who", "day"]):
        matrix = lines.groupby([*keys, "what"])["n"].sum().unstack()
        assert singles(matrix, layout="matrix") == {"a": 3, "b": 1}
        assert singles(lines.groupby(keys)["what"].unique()) == {"a": 2, "b": 1}


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(save, orient):
    lines = pd.DataFrame({"basket": [1, 1, 2], "item": ["a", "b", "a"], "utility": [2, 1, 1]})
    assert singles(save(lines.to_json(orient=orient))) == {"a": 3, "b": 1}


def test_python_objects():
    ways = [
        tuple(map(tuple, BASKETS)),
        [*map(set, BASKETS)],
        iter(BASKETS),
        dict(enumerate(BASKETS)),
    ]
    ways += [[*map(np.array, BASKETS)], pl.Series(BASKETS), [[*b, None, np.nan] for b in BASKETS]]
    for source in ways:
        assert contents(um.read_baskets(source)) == counts(BASKETS)
    assert len(singles([["a", uuid.uuid4(), pd.NA]])) == 2
    assert singles([[1, "1", 2.0], [], [2]]) == {"1": 2, "2": 2}
    assert singles({"basket": [1, 1], "item": ["a", "b"], "utility": [2, 1]}) == {"a": 2, "b": 1}
    assert singles([{"a": 2}, {"a": 1, "b": 1}], layout="matrix") == {"a": 3, "b": 1}
    table = [(1, "a", 2.5), (1, "b", 1)]
    assert singles(table, no_header=True, basket=1, item=2, utility=3) == {"a": 2.5, "b": 1}
    for rows in (table, np.eye(3, dtype=int).tolist(), [[("a", 3), ("b", 2)], [("a", 1)]]):
        with pytest.raises(um.InputError, match="rows of a table"):
            um.read_sequences(rows)


def test_json_whose_types_change_late(save):
    rows = [(1, 7, 1), (1, 7, 1), (1, "007", 1.125), ("x", 7.0, "2,5")]
    lines = [dict(zip(["basket", "item", "utility"], row, strict=True)) for row in rows]
    for content in (json_lines(lines), json.dumps(lines), pd.DataFrame(lines).to_json()):
        assert singles(save(content)) == {"7": 4.5, "007": 1.125}
    for content in (json.dumps(lines)[:-1], json_lines(lines)[:-3]):
        with pytest.raises(um.InputError, match="not valid JSON"):
            um.read_baskets(save(content))


def test_names_that_an_order_and_its_lines_share():
    orders = [
        {"id": n, "name": f"#{n}", "total": 9, "buyer": {"id": "ann"}, "tax": [{"price": 1}]}
        | {"lines": [{"id": 10 + n, "name": "tea", "quantity": n, "price": "4.00"}]}
        for n in (1, 2)
    ]
    data = um.read_baskets(orders, basket="id", item="name", customer="buyer.id")
    assert (data.row_ids(), data.tags["customer"].names) == (["1", "2"], ["ann"])
    assert contents(data) == [{"tea": 4}, {"tea": 8}]
    assert singles(orders, basket="name", item="lines.id") == {"12": 8, "11": 4}
    with pytest.raises(um.InputError, match=r"total \(of the whole order\)"):
        um.read_baskets(orders, item="name", utility="total")


def test_picking_from_a_zip_or_a_database(save):
    may, june = (pl.DataFrame({"basket": n, "item": "a", "utility": [n]}) for n in (1, 2))
    files = {
        "x/may.csv": may.write_csv(),
        "june.csv": june.write_csv(),
        "logo.bin": b"\0\1\xff" * 99,
    }
    for content in (zipped(**files), in_sqlite(may=may, june=june)):
        path = save(content, "sales #1?")
        with pytest.raises(um.UsageError, match=r"may.*june.*`sheet`"):
            um.read_baskets(path)
        assert [singles(path, sheet=each)["a"] for each in ("May", 2, ["may", "june"])] == [1, 2, 3]
        with pytest.raises(um.UsageError, match="There is no"):
            um.read_baskets(path, sheet='may"; DROP TABLE may; --')
        assert path.read_bytes() == content
    book = workbook(Sales=[may.columns, *may.rows()])
    assert singles(save(zipped(**{"a.xlsx": book, "__MACOSX/._a.xlsx": "x"}))) == {"a": 1}
    assert singles(save(zipped(**{"a.txt": "1:3:3\n", "README.txt": "Hello"}))) == {"1": 3}


def test_damaged_and_oversized_archives(save, monkeypatch):
    for shape in ("zip", "sqlite", "bz2", "xz", "zstd", "feather"):
        content = SHAPES[shape][0]([{f"item {n}": n} for n in range(999)])
        with pytest.raises(um.InputError, match="Cannot read"):
            um.read_baskets(save(content[: len(content) // 2]))
    with pytest.raises(um.InputError, match="zip inside"):
        um.read_baskets(save(zipped(inner=zipped(a="1:1:1\n"))))
    monkeypatch.setattr(limits, "UNPACKED_FREE_BYTES", 2**20)
    with pytest.raises(um.LimitError, match="over 200 times its size"):
        um.read_baskets(save(zipped(a=b"\n" * 2**23)))
