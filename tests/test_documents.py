"""The report in a real browser with the network off, workbooks and charts."""

import os
import shutil

import openpyxl
import polars as pl
import pytest

import utilmine as um
from utilmine.results import report, workbook

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '<img src=x onerror="window.hacked=1">',
    'x" onmouseover="window.hacked=1',
    "{{ 7*7 }} &amp;",
    "=1+1",
    "https://example.com/",
    "<r><t>x</t></r>",
]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def hostile():
    lines = [
        (n, name, 10.0 * place + 1) for place, name in enumerate(HOSTILE) for n in range(7 - place)
    ]
    table = pl.DataFrame(lines, schema=["basket", HOSTILE[0], "utility"], orient="row")
    return um.mine_itemsets(table, item=HOSTILE[0], min_utility=1, max_length=2)


@pytest.fixture
def browse(tmp_path):
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))

        def show(patterns):
            patterns.write(path := tmp_path / "report.html")
            page.goto(path.as_uri())
            return page

        yield show
    assert errors == []
    assert all(url.endswith("report.html") for url in requests)


def test_the_report_shows_names_as_text_and_sorts_and_filters(hostile, browse):
    page = browse(hostile)
    page.locator(".bar span").first.hover()
    assert page.evaluate("[window.hacked, document.images.length, document.scripts.length]") == [
        None,
        0,
        1,
    ]
    assert all(name in page.inner_text("table") for name in HOSTILE)
    assert page.locator("circle").count() == page.locator("tbody tr").count() == len(hostile) == 28
    page.click("th:has-text('support')")
    supports = [int(text) for text in page.locator("tbody td:nth-child(4)").all_inner_texts()]
    assert supports == sorted(hostile.to_polars()["support"], reverse=True)
    page.fill("#filter", "EXAMPLE.com")
    assert page.locator("tbody tr:visible").count() == 7


def test_bars_are_split_by_item(browse):
    page = browse(
        um.mine_itemsets(pl.DataFrame({"basket": 1, "item": ["a", "b"], "utility": [1, 3]}))
    )
    small, large = (
        part.bounding_box()["width"] for part in page.locator(".bar").first.locator("span").all()
    )
    assert large / small == pytest.approx(3, rel=0.01)


def test_every_job_has_a_report_and_a_workbook(browse, tmp_path):
    shop = "examples/shop.csv"
    results = [
        um.mine_itemsets(shop, min_utility=10**9),
        um.mine_sequences(shop, max_length=3, max_gap="30d"),
        um.mine_next_steps(shop, max_length=3),
        um.sample_itemsets(shop),
        um.contrast_itemsets(shop, min_share="2%", holdout=False),
        um.explain(shop, pattern=["0101 + 0201", "0503 + 0504"]),
    ]
    for found in results:
        assert browse(found).locator("tbody tr").count() == len(found)
        found.write(tmp_path / "best.xlsx")
        assert openpyxl.load_workbook(tmp_path / "best.xlsx")["Patterns"].max_row == len(found) + 1
    um.describe(shop, output=tmp_path / "about.html")
    assert "1,111 baskets" in (tmp_path / "about.html").read_text("utf-8")


def test_a_workbook_holds_text_as_text(hostile, tmp_path):
    hostile.write(tmp_path / "best.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "best.xlsx")["Patterns"].iter_rows(min_row=2))
    assert [um.parse_pattern(row[0].value) for row in rows] == hostile.to_polars()[
        "pattern"
    ].to_list()
    assert {(row[0].data_type, row[0].hyperlink, row[2].data_type) for row in rows} == {
        ("s", None, "n")
    }


def test_large_results_show_their_best_part_and_say_so(save, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "TABLE_ROWS", 2)
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    source = save("basket,item,utility\n1,a,1\n1,b,2\n1,c,4\n")
    for kind in ("html", "xlsx"):
        um.mine_itemsets(source, min_utility=1, unsorted=True, output=tmp_path / f"best.{kind}")
    page, book = (
        (tmp_path / "best.html").read_text("utf-8"),
        openpyxl.load_workbook(tmp_path / "best.xlsx"),
    )
    assert "The first 2 of 7" in page
    assert str(tmp_path) not in page
    assert [cell.value for cell in book["Patterns"]["C"]] == ["utility", 7, 6]
    assert book["About"]["A2"].value.startswith("The first 2 of 7")


def test_the_notebook_table_and_the_chart(hostile):
    assert "<script" not in hostile._repr_html_()
    assert "&lt;script" in hostile._repr_html_()
    chart = hostile.plot(top=28)
    (parts,) = chart.to_dict()["datasets"].values()
    assert sum(part["utility"] for part in parts) == hostile.to_polars()["utility"].sum()
    assert "<script>window" not in chart.to_html()
