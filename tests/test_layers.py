"""Imports point only backwards along the flow of data."""

import ast
import graphlib
from pathlib import Path

import pytest

import utilmine

ROOT = Path(utilmine.__file__).parent
SEARCHES = {"itemsets", "sequences", "sampling", "significance", "bundles", "sequence_rules"}
SEARCHES |= {"follow_ups"}
# A layer may import its own parts and those of the layers before it.
LAYERS = [
    {"errors", "options", "runtime", "limits"},
    {"data"},
    {"search"},
    {"itemsets", "sequences"},
    SEARCHES - {"itemsets", "sequences"},
    {"kinds"},
    {"reading"},
    {"results"},
    {"cluster"},
    {"api"},
    {"cli", "__init__", "__main__"},
]
APART = {
    "reading": {"search", "kinds", *SEARCHES},
    "results": {"reading", *SEARCHES},
    "sequences": {"itemsets"},
    "itemsets": {"sequences"},
}


def imported_modules(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "Imports are absolute."
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_parts(source):
    return {name.split(".")[1] for name in imported_modules(source) if name.startswith("utilmine.")}


@pytest.mark.parametrize(
    "line", ["import utilmine.api.run", "from utilmine import api", "from utilmine.api import run"]
)
def test_every_form_of_import_is_seen(line):
    assert imported_parts(f"def late():\n    {line}") == {"api"}


def test_imports_run_one_way():
    ranks = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}
    for path in ROOT.rglob("*.py"):
        part = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for imported in imported_parts(path.read_text("utf-8")):
            assert ranks[imported] <= ranks[part], (path, imported)
            assert imported not in APART.get(part, ()), (path, imported)


def import_circle(sources):
    """Some modules that import each other in turn, even inside functions or only for types."""
    graph = {
        module: {
            name if name in sources else name.rpartition(".")[0]
            for name in imported_modules(source)
        }
        for module, source in sources.items()
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def test_a_circle_is_seen():
    sources = {"p.a": "from p import b", "p.b": "def late():\n    from p.c import C", "p.c": ""}
    assert not import_circle(sources)
    assert {*import_circle(sources | {"p.c": "if TYPE_CHECKING:\n    import p.a"})} == {*sources}


def test_no_modules_import_each_other_in_a_circle():
    sources = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path.read_text("utf-8")
        for path in ROOT.rglob("*.py")
    }
    assert import_circle(sources) == []


def test_only_the_runtime_imports_numba():
    for path in ROOT.rglob("*.py"):
        packages = {name.split(".")[0] for name in imported_modules(path.read_text("utf-8"))}
        assert path.parent.name == "runtime" or not packages & {"numba", "llvmlite"}, path
