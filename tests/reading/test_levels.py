"""Taxonomies as users give them: in a file, in Python, or as several level columns."""

import polars as pl
import pytest

import utilmine as um
from tests.generate import utilities

BASKETS = "1 2:7:4 3\n1 2 3:8:2 1 5\n1:6:6\n2 3:6:2 4\n"
EDGES = [(1, 10), (2, 10), (10, 20), (3, 20)]
EXPECTED = {"1": 12, "10": 18, "20": 27, "1 2": 10, "2 3": 12, "3 10": 14}
SALES = (
    "basket,item,aisle,utility\n1,brie,cheese,4\n1,rioja,wine,9\n2,feta,cheese,3\n2,rioja,wine,9\n"
)


@pytest.mark.parametrize(
    "taxonomy",
    [
        "1,10\n2,10\n10,20\n3,20\n",
        "child,parent\r\n1,10\r\n\r\n2,10\r\n10,20\r\n3,20\r\n20,\r\n1,10\r\n",
        "1;10\n2; 10\n10;20\n3;20",
        "1\t10\n2\t10\n10\t20\n3\t20\n",
        "1 10\n2 10\n10 20\n3 20\n",
        EDGES,
        dict(EDGES),
        pl.DataFrame(EDGES, ["id", "above"], orient="row"),
    ],
)
def test_a_taxonomy_in_any_form(save, taxonomy):
    taxonomy = save(taxonomy, "tree.txt") if isinstance(taxonomy, str) else taxonomy
    found = um.mine_itemsets(save(BASKETS, "in.txt"), taxonomy=taxonomy, min_utility=10)
    assert utilities(found) == EXPECTED


@pytest.mark.parametrize(
    ("taxonomy", "words"),
    [("1,10\n10,20\n20,10\n", "cycle"), ("1,10,20\n", "two columns"), ("7,8\n", "No item")],
)
def test_a_bad_taxonomy_is_named(save, taxonomy, words):
    with pytest.raises(um.InputError, match=words):
        um.mine_itemsets(save(BASKETS, "in.txt"), taxonomy=save(taxonomy, "tree.txt"))


def test_levels_from_the_lines_or_a_product_table(save):
    asked = {"level": ["item", "aisle"], "min_length": 2, "min_utility": 1}
    expected = {"cheese rioja": 25, "cheese wine": 25, "brie rioja": 13, "brie wine": 13}
    expected |= {"feta rioja": 12, "feta wine": 12}
    lines = pl.read_csv(SALES.encode())
    assert utilities(um.mine_itemsets(save(SALES), **asked)) == expected
    products = lines.select("item", "aisle").unique()
    assert utilities(um.mine_itemsets(lines.drop("aisle"), items=products, **asked)) == expected


def test_an_item_under_two_parents_is_two_nodes_and_a_blank_takes_its_items_label():
    lines = {"basket": [1, 2, 3, 4, 5], "item": ["other", "other", "brie", "brie", "bag"]}
    lines |= {"aisle": ["wine", "cheese", "Cheese", None, None], "utility": [1, 2, 4, 8, 16]}
    table = pl.DataFrame(lines).with_columns(floor=pl.lit("food"))
    categories = {"food": 31, "Cheese": 14, "wine": 1}
    products = {"brie": 12, "bag": 16, "other (wine, food)": 1, "other (Cheese, food)": 2}
    assert utilities(um.mine_itemsets(table, level=["aisle", "floor"])) == categories
    assert (
        utilities(um.mine_itemsets(table, level=["item", "aisle", "floor"]))
        == categories | products
    )


@pytest.mark.parametrize(
    ("job", "options", "words"),
    [
        (um.mine_bundles, {}, "For bundles, give one `level`"),
        (um.mine_sequences, {}, "For sequences, give one `level`"),
        (um.mine_itemsets, {"losses": True}, "For `losses`"),
        (um.mine_itemsets, {"closed": True}, "`closed` does not go"),
        (um.mine_itemsets, {"level": ["aisle", "item"]}, "finest to the coarsest"),
        (um.mine_itemsets, {"level": ["item", "isle"]}, "no column 'isle' for `level`"),
        (um.mine_itemsets, {"taxonomy": EDGES}, "not both"),
    ],
)
def test_what_cannot_combine_is_refused(save, job, options, words):
    with pytest.raises(um.UtilmineError, match=words):
        job(save(SALES), **{"level": ["item", "aisle"]} | options)
