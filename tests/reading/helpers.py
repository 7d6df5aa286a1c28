"""Short ways to make input, and to see how it was read."""

import io

import openpyxl
import polars as pl

import utilmine as um
from tests.generate import utilities


def singles(source, **options):
    return utilities(um.mine_itemsets(source, min_utility="1e-9", max_length=1, **options))


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def read(times, **options):
    items = [f"{place:02}" for place in range(len(times))]
    table = pl.DataFrame({"customer": 1, "time": times, "item": items, "utility": 1})
    return um.read_sequences(table, **options)


def moments(times, **options):
    return pl.Series(read(times, **options).times).cast(pl.Datetime("us")).to_list()


def longest(data, **query):
    return um.mine_sequences(data, top=1, **query).to_polars()["pattern"][0].to_list()


def contents(data):
    """Each row's items and values."""
    names = [data.catalog.ids[code] for code in data.items]
    pairs = [*zip(names, (data.values / 10**data.scale).tolist(), strict=True)]
    return [
        dict(pairs[start:stop]) for start, stop in zip(data.offsets, data.offsets[1:], strict=False)
    ]


def notes(data):
    return "\n".join(data.summary.notes())
