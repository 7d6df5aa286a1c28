"""Reports in a real browser with the network off, and workbooks and charts."""

import os
import shutil
import unicodedata
from dataclasses import replace
from functools import cache

import openpyxl
import polars as pl
import pytest

import utilmine as um
from utilmine.options.jobs import JOBS
from utilmine.results.report import page as report
from utilmine.results.report import workbook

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
SHOP, LATER = "examples/shop.csv", "2026-03-01"
NEVER = "Prosecco + Lemons + Pour-over kit + Hand grinder + Parmesan + Green olives + Croissant"
PHONE, A4_TEXT, DESKTOP = 390, 688, 1200
CASES = {
    "bundles": (um.mine_bundles, {}),
    "bundles later": (um.mine_bundles, {"test_from": LATER}),
    "rules": (um.mine_rules, {}),
    "rules later": (um.mine_rules, {"test_from": LATER}),
    "rules total": (um.mine_rules, {"measure": "total", "test_from": LATER}),
    "rules per item": (um.mine_rules, {"per_item": 2}),
    "rules given": (um.mine_rules, {"given": "Brie de Meaux"}),
    "follow-ups": (um.mine_follow_ups, {"overlap": True}),
    "follow-ups later": (um.mine_follow_ups, {"test_from": "2026-05-01"}),
    "itemsets": (um.mine_itemsets, {"min_length": 8, "top": 60}),
    "average": (um.mine_itemsets, {"measure": "average", "min_length": 2}),
    "losses": (
        um.mine_itemsets,
        {"losses": True, "quantity": "quantity", "price": "cost", "cost": "price"},
    ),
    "sequences": (um.mine_sequences, {"max_length": 3, "max_gap": "30d"}),
    "next steps": (um.mine_next_steps, {"max_length": 2}),
    "sequence rules": (um.mine_sequence_rules, {"max_length": 2}),
    "sample": (um.sample_itemsets, {}),
    "contrast": (um.contrast_itemsets, {"min_share": "2%", "holdout": False}),
    "explain": (um.explain, {"pattern": ["0203 + 0401", f"0203 + {NEVER}"]}),
    "explain a rule": (um.explain, {"pattern": ["0203 => 0401", f"{NEVER} => 0203"]}),
    "explain a sequence": (um.explain, {"pattern": "0203 > 0401"}),
    "explain by": (um.explain, {"pattern": ["0203 + 0401", "0101"], "by": "weekday"}),
}
# What sticks out of the page or is cut off, and the words that are broken over two lines.
FLAWS = """() => {
  const flaws = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, range = new Range();
    if (!node.parentElement.checkVisibility() || node.parentElement.matches(".spoken")) continue;
    for (const word of node.data.matchAll(/[\\p{L}\\d.,]+/gu)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const boxes = [...range.getClientRects()];
      if (boxes.length > 1 || boxes.some((box) => box.left < 0 || box.right > innerWidth + 1)) {
        flaws.push(word[0]);
      }
    }
  }
  return document.documentElement.scrollWidth > innerWidth ? [...flaws, "scrolls"] : flaws;
}"""


@cache
def result_of(case):
    job, options = CASES[case]
    return job(SHOP, **options)


def baskets(*contents):
    lines = [(n, *line) for n, basket in enumerate(contents) for line in basket.items()]
    return pl.DataFrame(lines, ["basket", "item", "utility"], orient="row")


@pytest.fixture
def hostile():
    lines = [
        (n, name, 10.0 * place + 1) for place, name in enumerate(HOSTILE) for n in range(7 - place)
    ]
    table = pl.DataFrame(lines, schema=["basket", HOSTILE[0], "utility"], orient="row")
    return um.mine_itemsets(table, item=HOSTILE[0], min_utility=1, max_length=2)


@pytest.fixture(scope="module")
def tab():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        yield page, requests, errors


@pytest.fixture
def browse(tab, tmp_path):
    """Open a result's report, or else the one that a job has written to report.html."""
    (page, requests, errors), path = tab, tmp_path / "report.html"
    requests.clear()
    errors.clear()

    def show(result=None, width=DESKTOP):
        if result is not None:
            result.write(path)
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield show
    assert errors == []
    assert all(url.endswith("report.html") for url in requests)


def texts(page, selector):
    """Of the visible elements, with plain spaces."""
    return [
        " ".join(text.split()) for text in page.locator(f"{selector}:visible").all_inner_texts()
    ]


def widths(page, selector):
    return page.eval_on_selector_all(
        selector, "all => all.map(e => e.getBoundingClientRect().width)"
    )


def assert_in_proportion(lengths, values):
    longest = max(map(abs, values))
    assert lengths == pytest.approx([max(lengths) * abs(v) / longest for v in values], abs=1.1)


def check_every_way_of_reading(page, size):
    """The page must be open at a phone's width."""
    headings, cells = texts(page, "thead th"), texts(page, "td")
    assert len(cells) == (size if size <= 50 else 25) * (len(headings) - 1)
    assert page.evaluate(FLAWS) == []
    assert max(page.eval_on_selector_all("tr", "all => all.map(e => e.offsetHeight)")) < 300
    assert (
        page.eval_on_selector_all("dt", "all => all.map(e => e.firstChild.data.trim())")[
            : len(headings)
        ]
        == headings
    )

    page.evaluate("""window.unreached = new Set([...document.querySelectorAll(
      "a, button, input, summary")].filter((each) => each.checkVisibility()));
      addEventListener("focusin", (event) => unreached.delete(event.target))""")
    for _ in range(page.evaluate("unreached.size")):
        page.keyboard.press("Tab")
    assert page.evaluate("unreached.size") == 0
    page.locator("thead button").last.press("Enter")
    values = page.eval_on_selector_all("td:last-child", "all => all.map(e => e.dataset.value)")
    numbers = [float(value) for value in values if value != "nan"]
    assert [*map(float, values[: len(numbers)])] == sorted(numbers, reverse=True)

    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_TEXT, "height": 1000})
    assert page.evaluate(FLAWS) == []
    assert (texts(page, "thead th"), len(texts(page, "td"))) == (headings, len(cells))


def test_the_cases_cover_every_job():
    assert {result_of(case).origin.job for case in CASES} | {"describe"} == JOBS.keys()


@pytest.mark.parametrize("case", CASES)
def test_a_page_reads_on_a_phone_by_keyboard_and_in_print(case, browse):
    found = result_of(case)
    page = browse(found, PHONE)
    assert page.locator("tbody tr").count() == len(found) > 0
    assert page.locator("figure .bar").count() > 0
    assert sorted(page.locator("dt code").all_text_contents()) == sorted(found.columns)
    assert all(page.locator("dd").all_text_contents())
    assert not {"nan", "inf", "None"} & {*page.inner_text("body").split()}
    check_every_way_of_reading(page, len(found))


def test_the_page_of_describe(browse, tmp_path):
    about = um.describe(SHOP, name="name", output=tmp_path / "report.html")
    page = browse(width=PHONE)
    assert "1,087 baskets and 24 items" in page.inner_text("#findings")
    assert f"{about.minimums[100]:,} gives about 100;" in page.inner_text("#findings")
    assert texts(page, "figure .item")[:10] == [item.name for item in about.best_items]
    check_every_way_of_reading(page, 1000)


@pytest.mark.parametrize("case", CASES)
def test_a_workbook_defines_and_formats_every_column(case, tmp_path):
    found = result_of(case)
    found.write(path := tmp_path / "best.xlsx")
    book = openpyxl.load_workbook(path)
    defined = {name: text for name, _, text in [*book["Columns"].values][1:]}
    assert list(defined) == found.columns
    assert all(defined.values())
    assert book["Patterns"].max_row == len(found) + 1
    for header, cell in zip(*book["Patterns"][1:2], strict=True):
        if cell.data_type == "n" and cell.value is not None:
            is_share = header.value.startswith(("share", "rate", "conf", "later_conf", "utility_c"))
            is_share |= header.value == "expected_confidence"
            assert cell.number_format != "General"
            assert cell.number_format.endswith("%") == is_share
    assert found[:0].plot().to_dict()["datasets"]
    assert found.plot().to_dict()["mark"] == {"type": "bar"}
    assert found._repr_html_().count("<tr>") == min(len(found), 20) + 1


def test_findings_state_the_figures(browse):
    @cache
    def said(case):
        return browse(result_of(case)).inner_text("#findings")

    best = result_of("bundles")[0]
    assert (
        f"{' + '.join(best.pattern)} is worth most. It was in {best.support} baskets, where chance "
        f"would give about {best.expected:.0f}, and earned {best.extra:,.2f} beyond chance."
    ) in said("bundles")
    assert "association, not cause" in said("bundles")
    best = result_of("rules")[0]
    assert (
        f"{best.confidence:.1%} of baskets with {' + '.join(best.antecedent)} also had "
        f"{best.consequent[0]} ({best.support} of"
    ) in said("rules")
    best = result_of("contrast")[0]
    assert (
        f"towards “member”: {best.rate_member:.1%} of customers there had it, against "
        f"{best.rate_guest:.1%} in “guest”"
    ) in said("contrast")
    checked = result_of("rules total")
    assert f"{checked['held'].eq('yes').sum()} of {len(checked)} held." in said("rules total")
    best = result_of("follow-ups")[0]
    assert (
        f"Of {best.exposed} customers who came back after buying {best.antecedent[0]}, "
        f"{best.support} went on to try {best.consequent[0]}, where chance would give about "
        f"{best.expected:.0f}. The typical wait was {best.median_delay:.0f} days."
    ) in said("follow-ups")
    wait = result_of("sequence rules")[0].median_delay
    assert f"wait was {wait:.0f} days" in said("sequence rules")
    assert "A > B means B on a later visit. Each customer counts once" in said("sequences")
    assert f"lost most: {-result_of('losses')[0].utility:,.2f}" in said("losses")
    assert "at random" in said("sample")
    assert "best" not in browse(result_of("sample")).inner_text("main")
    day = max(result_of("explain by")[7:], key=lambda row: row.rate)
    assert f"commonest in {day.group}, at {day.rate:.1%}" in said("explain by")
    backwards = browse(result_of("bundles")[::-1]).inner_text("#findings")
    assert backwards == said("bundles")
    assert "chosen from a larger" in browse(result_of("bundles")[1:]).inner_text("#findings")
    assert browse(result_of("bundles")[:0]).inner_text("#findings").startswith("No row was chosen")


def test_estimates_and_stops_are_stated_first(browse):
    table = baskets(*[{"a": 1, "b": 2}] * 20_000)
    found = um.mine_itemsets(table, min_share="30%", approximate=True, verify=False)
    page = browse(found)
    assert texts(page, "#findings li")[0].startswith("These figures are estimates")
    assert all(page.locator("dd").all_text_contents())
    stop = "Time ran out. `max_length=2` gives an exact answer."
    found = result_of("sequences")
    stopped = replace(found, origin=replace(found.origin, stopped=stop, exact_up_to=2))
    nothing = replace(stopped[:0], origin=stopped.origin)
    for result, words in ((stopped, "most of those found"), (nothing, "before the search was")):
        said = browse(result).inner_text("#findings")
        assert said.startswith("Stopped early. Time ran out. --max-length 2 gives")
        assert words in said


@pytest.mark.parametrize(
    ("job", "options", "words"),
    [
        (um.mine_itemsets, {"min_utility": 99}, "--min-utility 99. Looser"),
        (um.mine_itemsets, {"losses": True}, "No combination loses anything"),
        (um.mine_bundles, {}, "Nothing beats chance"),
        (um.mine_rules, {"min_confidence": 0.9}, "--min-confidence 0.9"),
        (um.mine_rules, {"measure": "total"}, "a basket with two items"),
        (um.contrast_itemsets, {}, "The nearest was"),
    ],
)
def test_an_empty_result_says_why(job, options, words, browse, tmp_path):
    table = baskets(*[{"a": 1}, {"a": 1}, {"b": 1}, {"b": 1}] * 10)
    found = job(table.with_columns(group=pl.col("basket") % 2), **options)
    page = browse(found, PHONE)
    assert words in page.inner_text("#findings")
    assert page.evaluate(FLAWS) == []
    found.write(tmp_path / "none.xlsx")
    about = openpyxl.load_workbook(tmp_path / "none.xlsx")["About"]
    assert any(words in (line or "") for (line,) in about.values)


@pytest.mark.parametrize(
    ("case", "columns"),
    [
        ("bundles", ["support", "expected"]),
        ("average", ["average_utility"]),
        ("losses", ["utility"]),
        ("sequences", ["utility"]),
        ("contrast", ["rate_guest", "rate_member"]),
        ("follow-ups", ["confidence", "expected_confidence"]),
        ("rules later", ["confidence", "later_confidence"]),
    ],
)
def test_bars_and_charts_are_in_proportion(case, columns, browse):
    found = result_of(case)
    values = [row[column] for row in found[:12] for column in columns]
    assert_in_proportion(widths(browse(found), "figure:first-of-type .bar"), values)
    (marks,) = found.plot(top=12).to_dict()["datasets"].values()
    drawn = pl.DataFrame(marks).group_by("pattern", maintain_order=True).agg(pl.sum("value"))
    assert drawn["value"].to_list() == pytest.approx(
        [sum(row[column] for column in columns) for row in found[:12]]
    )


def test_a_bar_is_split_by_item_unless_some_lose(browse):
    table = baskets({"a": 2000, "b": -1500}, {"c": 150, "d": 1000})
    page = browse(um.mine_itemsets(table, min_length=2))
    assert_in_proportion(widths(page, ".bar"), [1150, 500])
    assert_in_proportion(widths(page, ".bar i"), [150, 1000])
    assert texts(page, "figure .names")[1] == "a 2,000 + b -1,500"
    page = browse(um.explain(table, pattern=("a", "b")))
    gain, loss = (bar.bounding_box() for bar in page.locator("figure:first-of-type .bar").all())
    assert loss["x"] + loss["width"] == pytest.approx(gain["x"], abs=1)


def test_the_graph_has_each_rule_with_its_confidence(browse):
    for case in ("rules", "rules given"):
        page, drawn = browse(result_of(case)), set()
        for fan in page.locator(".fan").all():
            (hub,), is_from = texts(fan, ".hub"), "from-one" in fan.get_attribute("class")
            for spoke, share in zip(texts(fan, ".spoke"), texts(fan, ".value")[::2], strict=True):
                drawn.add((f"{hub} => {spoke}" if is_from else f"{spoke} => {hub}", share))
        assert drawn == {(row.pattern, f"{row.confidence:.1%}") for row in result_of(case)[:12]}


def test_search_agrees_with_the_full_result(browse):
    names = [f"FILLER {number:02}" for number in range(70)]
    names += ["SPACEBOY CARD", "LUNCH BAG", "WOODEN BOX", "Zebra's Crème", "ZZ PAISLEY PARK"]
    table = baskets(
        {name: 100 - place for place, name in enumerate(names)}, {"SPACEBOY LUNCH BOX": 9000}
    )
    found = um.mine_itemsets(table, top=300)

    def plain(text):
        return unicodedata.normalize("NFD", text.lower()).encode("ascii", "ignore").decode()

    page, counts = browse(found), {}
    page.click("#all")
    searches = ["paisley park", "SPACEBOY LUNCH BOX", "creme", "CRÈME + box  wooden", "nothing", ""]
    for search in searches:
        page.fill("#filter", search)
        terms = [plain(term).split() for term in search.split("+")]
        expected = [
            all(any(all(w in plain(item) for w in term) for item in row.pattern) for term in terms)
            for row in found
        ]
        assert page.eval_on_selector_all("tbody tr", "all => all.map(e => !e.hidden)") == expected
        counts[search] = sum(expected)
    assert counts["SPACEBOY LUNCH BOX"] == 1
    assert all(25 < counts[search] < 300 for search in ("paisley park", "creme"))
    page.fill("#filter", "creme")
    assert texts(page, "tbody th")[0].endswith("and 69 more, including Zebra's Crème")
    page.goto("about:blank")
    page.go_back()
    page.locator("#count", has_text=f"{counts['creme']} of 300 match").wait_for()
    assert page.input_value("#filter") == "creme"


def test_all_that_is_left_out_can_be_opened(browse, monkeypatch):
    found = um.mine_sequences(
        pl.DataFrame(
            {"customer": 1, "time": range(9), "item": [*"abcdefghi"], "utility": 1}
        ).with_columns(pl.col("time") // 2),
        top=1,
    )
    page = browse(found)
    for place in ("figure", "table"):
        page.locator(f"{place} .more").press("Enter")
        assert texts(page, f"{place} .rest-of") == ["a + b > c + d > e + f > g + h > i"]
    why = result_of("explain")[0]
    page = browse(result_of("explain"))
    page.locator("summary", has_text="129 baskets").press("Enter")
    listed = zip(why.baskets, why.basket_utilities, strict=True)
    assert texts(page, ".rest-of") == [", ".join(f"{n} ({spent:.2f})" for n, spent in listed)]
    monkeypatch.setattr(report, "LISTED_SOURCES", 40)
    assert "These are the largest 10;" in browse(result_of("explain")).text_content(".rest-of")


def test_names_stay_text(hostile, browse):
    lines = [(n, name, 1, HOSTILE[n % 2]) for n in range(40) for name in HOSTILE[n % 2 :]]
    table = pl.DataFrame(lines, ["basket", "item", "utility", "group"], orient="row")
    table = table.with_columns(customer=pl.col("group") + pl.col("basket").cast(str))
    for found in (
        hostile,
        um.contrast_itemsets(table, holdout=False),
        um.mine_rules(table, measure="total", min_length=7),
        um.explain(table, pattern=[HOSTILE]),
        um.explain(table, pattern=[HOSTILE], by="group"),
    ):
        page = browse(found)
        page.fill("#filter", "<")
        page.evaluate("document.querySelectorAll('.more, summary').forEach((e) => e.click())")
        page.locator(".bar").first.hover()
        assert page.evaluate("window.hacked") is None
        assert [page.locator(each).count() for each in ("script", "a", "img, r")] == [1, 1, 0]
        assert page.locator("[onmouseover]").count() == 0
        shown = page.inner_text("table")
        assert [name for name in HOSTILE if name not in shown] == [], found.origin.job
        assert "<script" not in found._repr_html_()
        assert "<script>window" not in found.plot().to_html()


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
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    source = save(
        "basket,item,utility\n1,a,1\n1,b,2\n1,c,4\n" + "".join(f"2,i{n},1\n" for n in range(10))
    )
    for kind in ("html", "xlsx"):
        um.mine_itemsets(source, min_utility=1, unsorted=True, output=tmp_path / f"best.{kind}")
    page, book = (
        (tmp_path / "best.html").read_text("utf-8"),
        openpyxl.load_workbook(tmp_path / "best.xlsx"),
    )
    assert "The first 1,000 of 1,030" in page
    assert str(tmp_path) not in page
    assert [cell.value for cell in book["Patterns"]["C"]] == ["utility", 10, 9]
    assert book["About"]["A2"].value.startswith("The first 2 of 1,030")


def test_a_notebook_gets_the_findings_and_names_as_text(hostile):
    assert "</b> earned most" in hostile._repr_html_()
    assert "&lt;script" in hostile._repr_html_()
