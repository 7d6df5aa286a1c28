"""Text is read in pieces, wherever they happen to be cut, and input past a limit is refused."""

import csv
import gzip
import io
import random
import zipfile

import polars as pl
import pytest

import utilmine as um
from tests.generate import utilities
from utilmine import limits
from utilmine.data import runs
from utilmine.reading.formats import part as frames
from utilmine.reading.table import column

NAMES = ["tea", "Käse", 'Pizza 12"', "two\nlines", "a,b", '"q" \n\n r', "€"]
ROWS = "basket,item,utility\n" + "1,a,2\n" * 40


def totals(source):
    return utilities(um.mine_itemsets(source, min_utility=1, max_length=1))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("has_stray_quotes", [False, True])
def test_any_cut_gives_the_same_rows(save, tiny_blocks, encoding, line_end, has_stray_quotes):
    rng, expected, text = random.Random(1), {"a": 80}, io.StringIO()
    text.write(ROWS)
    for basket in range(200):
        name, value = rng.choice(NAMES), rng.randint(1, 99)
        expected[name] = expected.get(name, 0) + value
        if has_stray_quotes and name == 'Pizza 12"':
            text.write(f"{basket},{name},{value}\n\n")
        else:
            csv.writer(text, lineterminator="\n").writerow([basket, name, value])
    found = totals(save(text.getvalue().replace("\n", line_end).encode(encoding)))
    assert {name.replace("\r", ""): total for name, total in found.items()} == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (ROWS + "\n\n1,b,x\n", "Row 44, column 'utility'"),
        (ROWS + "1,b,2,3\n", "Row 42 has more fields"),
        (ROWS + '1,"b,2\n1,c,3\n', "Row 42 has a quote"),
        (ROWS + '1,12",2\n1,"b,2\n1,c,3\n', "Row 43 has a quote"),
        ("1 2:3:1 2\n" * 40 + "\n1:x:y\n", "Line 42 of"),
        (f"{ROWS}1,é,1\n".encode() + b"1,a,2\n" * 9 + b"1,\xe9,1\n", "changes encoding"),
    ],
)
def test_a_late_fault_names_its_place(save, tiny_blocks, content, words):
    with pytest.raises(um.InputError, match=words):
        um.read_baskets(save(content))


def test_open_files_of_text_or_bytes(tiny_blocks):
    content = ROWS + "2,日本語日本語日本語,5\n" * 300
    streams = (
        io.StringIO(content),
        *map(io.BytesIO, (content.encode(), gzip.compress(content.encode()))),
    )
    for stream in streams:
        assert totals(stream) == {"a": 80, "日本語日本語日本語": 1500}
        assert not stream.closed


def test_numbers_and_words_as_ids(save, tiny_blocks):
    ids = ["0", "7", "007", "9999999", "10000000", "7a", "-3"]
    data = um.read_baskets(save("".join(f"{i}:1:1\n" for i in ids * 9), "input.txt"))
    assert [data.catalog.ids[code] for code in data.items] == ids * 9


def test_merging_the_values_of_chunks_changes_nothing(monkeypatch):
    rng = random.Random(0)
    lines = [(rng.randrange(60), rng.randrange(9), rng.randint(1, 40)) for _ in range(400)]
    table = pl.DataFrame(lines, ["basket", "item", "utility"], orient="row")
    expected = utilities(um.mine_itemsets(table, top=50))
    monkeypatch.setattr(frames, "CHUNK_ROWS", 7)
    monkeypatch.setattr(column, "_FEW_VALUES", 1)
    assert (
        utilities(um.mine_itemsets([table[:300], table[300:].cast(pl.String)], top=50)) == expected
    )
    with pytest.raises(um.InputError, match="Row 333, column 'utility'"):
        um.read_baskets(
            table.cast(pl.String).with_columns(table["utility"].cast(str).scatter(332, "x"))
        )


@pytest.mark.parametrize("length", [3, 50, 3000])
def test_repeated_lines_are_summed_in_baskets_of_any_length(monkeypatch, length):
    monkeypatch.setattr(runs, "_STRETCH", 20)
    rng = random.Random(length)
    lines = [(n // length, rng.randrange(length), rng.randint(-9, 9)) for n in range(9 * length)]
    table = pl.DataFrame(lines, ["basket", "item", "utility"], orient="row")
    data, sums = um.read_baskets(table), table.group_by("basket", "item").sum().sort(pl.all())
    assert [int(data.catalog.ids[code]) for code in data.items] == sums["item"].to_list()
    assert data.values.tolist() == sums["utility"].to_list()
    assert data.offsets[1:].tolist() == sums["basket"].unique_counts().cum_sum().to_list()


class Endless(io.RawIOBase):
    def __init__(self, start, filling):
        self.start, self.filling = start, filling

    def read(self, size):
        start, self.start = self.start, b""
        return start or (self.filling * size)[:size]


def test_an_endless_line_is_refused():
    with pytest.raises(um.LimitError, match="A line has over 67,108,864 bytes"):
        um.read_baskets(Endless(b"basket,item\n", b"x"))


def test_an_endless_workbook_or_parquet_stream_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 2**22)
    for start in (b"PAR1", b"PK\x03\x04"):
        with pytest.raises(um.LimitError, match="holds over 4,194,304 bytes"):
            um.read_baskets(Endless(start, b"x"))


def test_files_that_unpack_too_far_are_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_FREE_BYTES", 2**20)
    monkeypatch.setattr(limits, "HELD_BYTES", 2**20)
    with pytest.raises(um.LimitError, match="over 200 times its size"):
        um.read_baskets(save(gzip.compress(ROWS.encode() + b"\n" * 2**25)))
    with zipfile.ZipFile(book := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**21)
    with pytest.raises(um.LimitError, match="A workbook"):
        um.read_baskets(save(book.getvalue()))


@pytest.mark.parametrize(
    ("limit", "words"),
    [("LINES", "lines"), ("DISTINCT_ITEMS", "distinct items"), ("BASKET_ITEMS", "items")],
)
def test_counts_past_their_limits_are_refused(save, monkeypatch, limit, words):
    table = pl.DataFrame({"basket": 1, "item": range(6), "utility": 1})
    sources = table, save("a 2 3 4 5 6:6:1 1 1 1 1 1", "a.txt"), save("a b c d e f:6:1 1 1 1 1 1")
    for source in sources:
        monkeypatch.setattr(limits, limit, 6)
        assert len(um.read_baskets(source)) == 1
        monkeypatch.setattr(limits, limit, 5)
        with pytest.raises(um.LimitError, match=f"over 5 {words}, which is the limit"):
            um.read_baskets(source)
