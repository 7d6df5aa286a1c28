"""The best patterns as an Altair chart of bars split by item."""

from typing import Any

from utilmine.extras import require
from utilmine.results.document import Document
from utilmine.results.report import bar_rows


def bar_chart(document: Document, count: int) -> Any:
    altair = require("altair", extra="charts")
    parts = [
        {"pattern": _inert(f"{rank}. {bar.text(6)}"), "rank": rank, "item": _inert(item.name)}
        | {"place": place, "utility": item.part.value}
        for rank, bar in enumerate(bar_rows(document, count), 1)
        for place, item in enumerate(bar.items)
        if item.part
    ]
    return (
        altair.Chart(altair.InlineData(parts), title=document.title)
        .mark_bar()
        .encode(
            x="utility:Q",
            y=altair.Y("pattern:N", title=None).sort(field="rank", op="min").axis(labelLimit=500),
            color=altair.Color("item:N").scale(scheme="tableau20"),
            order="place:Q",
            tooltip=["item:N", "utility:Q"],
        )
    )


def _inert(text: str) -> str:
    """Altair puts data into pages unescaped, where "</script>" would break out."""
    return text.replace("<", "\N{FULLWIDTH LESS-THAN SIGN}")
