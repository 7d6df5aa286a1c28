"""The benchmark cases. Files are named from the data folder; docs/benchmarks.md lists them."""

from typing import Any, NamedTuple


class Case(NamedTuple):
    """`peers` are those that can answer it, the likely fastest first."""

    name: str
    file: str
    options: dict[str, Any]
    peers: tuple[str, ...]
    job: str = "itemsets"
    # Ids up to a billion make the peers run out of memory, so everyone gets a renumbered copy.
    renumber: bool = False
    output: str = "txt"


GENERATED = "generated"  # Files in this folder are written for the run: see generated.py.
_SMALL = ("foodmart", "chess-small", "tiny-baskets")
_THRESHOLD_PEERS = ("EFIM", "DPHIM", "d2HUP", "HMiner", "ULB-Miner", "REFIM")


def _threshold(name: str, file: str, minimum: int, first: str, unsorted: bool = False) -> Case:
    """Peers do not sort, so results of over a million patterns are compared unsorted."""
    peers = (first, *(peer for peer in _THRESHOLD_PEERS if peer != first))
    peers += ("PAMI",) * (name in _SMALL)  # It is ten times slower than EFIM, or more.
    options = {"min_utility": minimum} | ({"unsorted": True} if unsorted else {})
    return Case(name, f"baskets/{file}.txt", options, peers, renumber=file == "ecommerce")


def _generated(name: str, minimum: int, first: str, unsorted: bool = False) -> Case:
    return _threshold(name, name, minimum, first, unsorted)._replace(file=f"{GENERATED}/{name}.txt")


def _case(name: str, file: str, peer: str, **options: Any) -> Case:
    return Case(name, f"baskets/{file}.txt", options, (peer,), renumber=file == "ecommerce")


def _sequences(name: str, file: str, *peers: str, **options: Any) -> Case:
    return Case(name, f"sequences/{file}.txt", options, peers, "sequences")


def _raw_table(
    name: str, file: str, basket: str, customer: str, time: str, pair: str, **columns: str
) -> list[Case]:
    """What analysts ask of a table that no peer reads."""
    baskets = columns | {"basket": basket}
    history = columns | {"customer": customer, "time": time}
    short = history | {"top": 100, "min_length": 2, "max_length": 3, "min_support": 10}
    first_rules = {"top": 100, "max_length": 3, "min_support": 30, "first_purchases": True}
    questions = {
        "itemsets": ("itemsets", baskets | {"top": 1000}),
        "bundles": ("bundles", baskets),
        "rules": ("rules", baskets),
        "follow-ups": ("follow-ups", baskets | history),
        "sequence-rules": ("sequence-rules", history | first_rules),
        "short": ("sequences", short),
        "gap": ("sequences", short | {"max_gap": "30d"}),
        "average": ("sequences", history | {"top": 100, "measure": "average"}),
        "span": ("sequences", short | {"max_span": "60d"}),
        "next": ("next-steps", history | {"max_length": 3}),
        "sample": ("sample", baskets | {"n": 10_000, "max_length": 4}),
        "explain": ("explain", baskets | {"pattern": pair}),
        "describe": ("describe", baskets),
    }
    return [
        Case(f"{name}-{kind}", f"tables/{file}", options, (), job)
        for kind, (job, options) in questions.items()
    ]


CASES = [
    _threshold("foodmart", "foodmart", 1000, "d2HUP"),
    _threshold("chess-small", "chess", 500_000, "EFIM"),
    _threshold("chess", "chess", 350_000, "EFIM", unsorted=True),
    _threshold("chess-large", "chess", 300_000, "EFIM", unsorted=True),
    _threshold("mushroom", "mushroom", 50_000, "EFIM", unsorted=True),
    _threshold("bms", "bms", 2_010_000, "EFIM"),
    _threshold("ecommerce", "ecommerce", 700_000, "DPHIM", unsorted=True),
    _threshold("online-retail", "online_retail", 9_400_000, "DPHIM"),
    _threshold("complete-journey", "complete_journey", 97_000, "d2HUP"),
    _threshold("households", "household_categories", 120_000_000, "DPHIM"),
    _case("top-households", "household_categories", "THUI", top=20),
    _case("top-chess", "chess", "THUI", top=10_000),
    _case("top-mushroom", "mushroom", "THUI", top=10_000),
    _case("top-online-retail", "online_retail", "THUI", top=1000),
    _case("top-complete-journey", "complete_journey", "THUI", top=1000),
    _case("lengths-chess", "chess", "FHM+", min_utility=200_000, min_length=2, max_length=4),
    _case(
        "lengths-online-retail",
        "online_retail",
        "FHM+",
        min_utility=3_000_000,
        min_length=2,
        max_length=3,
    ),
    _case("negative-mushroom", "mushroom_negative", "FHN", min_utility=200_000),
    _case("negative-chess", "chess_negative", "FHN", min_utility=130_000),
    _case("closed-mushroom", "mushroom", "EFIM-Closed", min_utility=20_000, closed=True),
    _case("closed-ecommerce", "ecommerce", "EFIM-Closed", min_utility=100_000, closed=True),
    _generated("tiny-baskets", 300, "DPHIM"),
    _generated("connect", 5_000_000, "EFIM", unsorted=True),
    _generated("chess-x10", 1_400_000, "EFIM", unsorted=True),
    _generated("sparse", 50_000, "DPHIM"),
    _generated("long-baskets", 700_000, "DPHIM"),
    _sequences("sign", "sign", "HUSP-SP", min_utility=7611),
    _sequences("leviathan", "leviathan", "HUSP-SP", min_utility=6000),
    _sequences("scalability", "scalability_10k", "HUSP-SP", "USpan", min_utility=1645),
    _sequences("kosarak", "kosarak10k", "HUSP-SP", min_utility=24_295),
    *(
        Case(name, f"{GENERATED}/{name}.txt", {"min_utility": least}, ("HUSP-SP",), "sequences")
        for name, least in [
            ("tiny-sequences", 200),
            ("wide-steps", 50_000),
            ("wide-steps-x10", 2_000_000),
        ]
    ),
    _sequences("top-sign", "sign", top=1000),
    _sequences("top-leviathan", "leviathan", top=1000),
    _sequences("average-sign", "sign", top=500, measure="average"),
    _sequences("average-leviathan", "leviathan", top=500, measure="average"),
    Case("next-sign", "sequences/sign.txt", {"min_utility": 7611}, (), "next-steps"),
    Case("next-leviathan", "sequences/leviathan.txt", {"min_utility": 6000}, (), "next-steps"),
    *(
        Case(f"sparse-{name}", f"{GENERATED}/sparse.txt", options, ())
        for name, options in {
            "top": {"top": 1000},
            "average": {"top": 100, "measure": "average", "min_length": 2},
            "include": {"top": 100, "include": "50"},
            "maximal": {"min_utility": 50_000, "maximal": True},
            "confidence": {"top": 100, "min_length": 2, "min_all_confidence": 0.1, "min_lift": 1},
            "approximate": {"min_share": "0.5%", "approximate": True},
        }.items()
    ),
    *(
        Case(f"chess-{kind}", "baskets/chess.txt", {"min_utility": 350_000}, (), output=kind)
        for kind in ("csv", "parquet")
    ),
    Case(
        "journey-contrast",
        "tables/complete_journey_transactions.parquet",
        {"basket": "basket_id", "item": "product_id", "utility": "sales_value", "min_utility": 1000}
        | {"group": "week", "groups": "52", "min_support": 20},
        (),
        "contrast",
    ),
    *_raw_table(
        "retail",
        "online_retail.csv.gz",
        "InvoiceNo",
        "CustomerID",
        "InvoiceDate",
        "85123A + 22423",
        item="StockCode",
        quantity="Quantity",
        price="UnitPrice",
    ),
    *_raw_table(
        "journey",
        "complete_journey_transactions.parquet",
        "basket_id",
        "household_id",
        "transaction_timestamp",
        "1082185 + 1029743",
        item="product_id",
        utility="sales_value",
    ),
]
