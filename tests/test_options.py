"""Every option is declared once, and editors, type checkers and the command all see it."""

import inspect
import shlex
import subprocess
import sys
from pathlib import Path

import jedi
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import utilmine as um
from tests.generate import encode
from utilmine.options.declaration import with_flags
from utilmine.options.jobs import CALLS

SOURCE = Path(um.__file__).parents[1]
BASKETS = [{1: 5, 2: 1, 3: 2}, {1: 1, 3: 4}]


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_signatures_and_docstrings_cover_every_keyword(call):
    function = getattr(um, call.function)
    first, *keywords = inspect.signature(function).parameters
    assert (first, keywords) == (call.first, [*call.options])
    assert all(f"\n{keyword} : " in function.__doc__ for keyword in keywords)


def test_editors_complete_keywords():
    line, wanted = 'um.mine_itemsets("x.csv", min_', {"min_utility=", "min_support="}
    static = jedi.Script(f"import utilmine as um\n{line}", project=jedi.Project(SOURCE))
    assert wanted <= {each.name for each in static.complete()}
    assert wanted <= {each.name for each in jedi.Interpreter(line, [{"um": um}]).complete()}


def test_a_users_script_under_the_type_checker(tmp_path):
    lines = [
        "import polars as pl, utilmine as um",
        'best = um.mine_itemsets(pl.DataFrame(), top=5, exclude={"a"}, min_support="5%")',
        'size: int = len(best[:3].filter(pl.col("lift") > 1)) + (best.exact_up_to or 0)',
        'um.mine_rules(um.read_baskets("x.csv"), measure="total").to_polars(text=True)',
        "um.mine_itemsets(42)",
        'um.mine_itemsets("x.csv", closed="no")',
        'um.mine_itemsets("x.csv", tpo=3)',
    ]
    (tmp_path / "script.py").write_text("\n".join(lines))
    mypy = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "script.py"]
    said = subprocess.run(mypy, cwd=SOURCE.parent, capture_output=True, text=True).stdout
    assert [line.split(":")[1] for line in said.splitlines() if ": error:" in line] == [*"567"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"closed": "no"}, "`closed` must be True or False, not 'no'"),
        ({"top": 2.5}, "`top` must be a whole number"),
        ({"top": True}, "`top` must be a whole number"),
        ({"min_support": 0.05}, "`min_support` must be a whole number, 1 or more, or a percentage"),
        ({"min_utility": [1]}, "`min_utility` must be a number"),
        ({"exclude": [[1]]}, "`exclude` must be one or more ids"),
        ({"output": 3}, "`output` must be a path"),
        ({"min_utilty": 3}, "Did you mean `min_utility`"),
    ],
)
def test_wrong_values_are_refused_by_their_python_names(options, words):
    with pytest.raises(um.UsageError, match=words) as refusal:
        um.mine_itemsets(encode(BASKETS), **options)
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize(
    "kind", [list, set, iter, np.array, pd.Series, pl.Series, pa.array, dict.fromkeys]
)
def test_any_iterable_is_a_list_of_items(kind):
    assert um.mine_itemsets(encode(BASKETS), exclude=kind([2, 3]))["pattern"].to_list() == [["1"]]


def test_the_first_argument_may_be_named():
    data = um.read_baskets(source=pl.DataFrame({"basket": [1], "item": [2], "utility": [3]}))
    assert len(um.mine_itemsets(data=data, top=None, closed=np.False_)) == 1


def test_the_command_spells_options_as_flags(command):
    text = (
        """Try `top`, `count=True`, `holdout=False` or `groups=["a b", "c"]`, not '`top`' or `x`."""
    )
    assert (
        with_flags(text)
        == "Try --top, --count, --no-holdout or --groups 'a b' c, not '`top`' or `x`."
    )
    run = command("itemsets", "x.csv", "--top", 0)
    assert (run.returncode, "--top must be a whole number" in run.stderr) == (2, True)


@pytest.mark.parametrize("flag", ["--item", "--name", "--items", "--top"])
def test_a_flag_given_twice_is_refused(command, flag):
    run = command("itemsets", "x.csv", flag, 1, flag, 2)
    assert (run.returncode, f"{flag} is given 2 times" in run.stderr) == (2, True)


def test_the_version_and_help_load_no_heavy_library(command):
    assert command("--version").stdout == f"utilmine {um.__version__}\n"
    line = [sys.executable, "-X", "importtime", "-m", "utilmine", "rules", "--help"]
    run = subprocess.run(line, capture_output=True, text=True)
    assert "--per-item" in run.stdout
    assert not any(library in run.stderr for library in ("numpy", "numba", "polars"))


def test_missing_columns_get_a_whole_command_that_works(command, save):
    source = save("InvoiceNo,StockCode,Quantity,Unit Price\n1,a,2,3\n", "my sales.csv")
    said = command("itemsets", source, "--basket", "Invoice", "--top", 1).stderr
    _, *suggested = shlex.split(said.splitlines()[-1].removeprefix("Try: "))
    assert command(*suggested).stdout.splitlines()[1].startswith("a,1,6,")
