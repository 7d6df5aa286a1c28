"""A result's first figure as an Altair chart."""

from typing import Any

from utilmine.errors import require
from utilmine.results.report.figures import KEYS
from utilmine.results.report.presentation import Presentation


def altair_chart(document: Presentation) -> Any:
    altair = require("altair")
    figure, marks = next(document.figures(document.rows)), list[dict[str, Any]]()
    for rank, entry in enumerate(figure.entries, 1):
        pattern = _inert(f"{rank}. {entry.row.text(KEYS)}")
        shares = [(key.item.name, key.share) for key in entry.keys if key.colour is not None]
        if shares and entry.unnamed:
            shares.append(("other items", 1 - sum(share for _, share in shares)))
        for bar in entry.bars:
            for name, share in shares or [(bar.series or "whole", 1.0)]:
                mark = {"pattern": pattern, "part": _inert(name), "value": bar.value * share}
                marks.append(mark | {"place": len(marks)})
    in_order = altair.EncodingSortField("place", op="min")
    channels = {
        "x": altair.X("value:Q", title=figure.axis),
        "y": altair.Y("pattern:N", title=None, sort=in_order).axis(labelLimit=500),
        "color": altair.Color("part:N", title=None, sort=in_order).scale(scheme="tableau20"),
        "order": "place:Q",
        "tooltip": ["pattern:N", "part:N", "value:Q"],
    }
    if any(bar.series for entry in figure.entries for bar in entry.bars):
        channels["yOffset"] = altair.YOffset("part:N", sort=in_order)
    return altair.Chart(altair.InlineData(marks), title=figure.title).mark_bar().encode(**channels)


def _inert(text: str) -> str:
    """Altair puts data into pages unescaped, where "</script>" would break out."""
    return text.replace("<", "\N{FULLWIDTH LESS-THAN SIGN}")
