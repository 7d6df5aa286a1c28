"""The outcomes as Markdown tables, a summary and a chart."""

import statistics
from collections.abc import Iterable
from pathlib import Path

from benchmarks.bench import Outcome
from benchmarks.processes import Run

# Ratios count toward the summary only where the peer needs this long.
_FROM_SECONDS = {"warm": 2, "one thread": 2, "sorted": 2, "command": 5}
_STAGES = ("read", "search", "sort", "write")


def table(header: str, rows: Iterable[list]) -> str:
    lines = [header.split("|"), ["---"] + ["--:"] * header.count("|"), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def _ours(outcome: Outcome) -> dict[str, float]:
    seconds = outcome.warm, outcome.one_thread, outcome.stages["seconds"], outcome.command.seconds
    return dict(zip(_FROM_SECONDS, seconds, strict=True))


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


def _ratio(peer: Run, seconds: float) -> str:
    return ">" * peer.timed_out + _figure(peer.seconds / seconds)


def against_peers(outcomes: list[Outcome]) -> str:
    def row(outcome: Outcome) -> list:
        peer = outcome.peers[outcome.fastest]
        name = "none finished" if peer.timed_out else outcome.fastest
        ratios = [_ratio(peer, seconds) for seconds in _ours(outcome).values()]
        theirs = [name, ">" * peer.timed_out + _figure(peer.seconds), f"{peer.megabytes:,.0f}"]
        return [outcome.case.name, f"{outcome.patterns:,}", *theirs, f"{outcome.warm:.3f}", *ratios]

    header = "Case|Patterns|Fastest peer|Its s|Its MB|Warm s|Ratio|One thread|Sorted|Command"
    return table(header, (row(outcome) for outcome in outcomes if outcome.fastest))


def against_research(outcomes: list[Outcome]) -> str:
    def row(outcome: Outcome) -> list:
        peer, alone = outcome.peers["REFIM"], outcome.research_alone
        ratios = [_ratio(peer, seconds) for seconds in (outcome.warm, outcome.stages["seconds"])]
        return [
            outcome.case.name,
            f"{peer.seconds:.3f}",
            *ratios,
            _ratio(alone, outcome.one_thread),
        ]

    header = "Case|REFIM s|Ratio|Sorted|Both on one thread"
    return table(header, (row(outcome) for outcome in outcomes if "REFIM" in outcome.peers))


def by_stage(outcomes: list[Outcome]) -> str:
    def row(outcome: Outcome) -> list:
        stages = (f"{outcome.stages[s]:.3f}" if s in outcome.stages else "" for s in _STAGES)
        start_up = f"{outcome.command.seconds - outcome.warm:.2f}"
        totals = f"{outcome.stages['seconds']:.3f}", start_up, f"{outcome.command.megabytes:,.0f}"
        return [outcome.case.name, *stages, *totals]

    return table("Case|Read|Search|Sort|Write|Warm|Start-up|MB", map(row, outcomes))


def summary(outcomes: list[Outcome]) -> str:
    """Peers that did not finish are left out: their ratios would only reflect the limit."""
    rows = []
    finished = [o for o in outcomes if o.fastest and not o.peers[o.fastest].timed_out]
    for job in dict.fromkeys(outcome.case.job for outcome in finished):
        for measure, least in _FROM_SECONDS.items():
            pairs = [(o.peers[o.fastest].seconds, o) for o in finished if o.case.job == job]
            if ratios := [theirs / _ours(o)[measure] for theirs, o in pairs if theirs >= least]:
                figures = map(_figure, (min(ratios), statistics.geometric_mean(ratios)))
                rows.append([f"{job}, {measure}", len(ratios), *figures])
    return table("Ratio|Cases|At least|Geometric mean", rows)


def save_chart(outcomes: list[Outcome], path: Path) -> None:
    import altair as alt

    points = [
        {"case": o.case.name, "who": who, "seconds": seconds, "order": place}
        for place, o in enumerate(outcomes)
        if o.fastest
        for who, seconds in [
            ("utilmine, warm", o.warm),
            (
                "peer, stopped" if o.peers[o.fastest].timed_out else "fastest established peer",
                o.peers[o.fastest].seconds,
            ),
            *([("REFIM", o.peers["REFIM"].seconds)] if "REFIM" in o.peers else []),
        ]
    ]
    who = ["utilmine, warm", "REFIM", "fastest established peer", "peer, stopped"]
    colours = alt.Scale(domain=who, range=["#1b6ec2", "#e08a1e", "#444444", "#bbbbbb"])
    alt.Chart(alt.InlineData(points), width=520).mark_point(filled=True, size=70, opacity=1).encode(
        x=alt.X("seconds:Q", title="seconds, file to file").scale(type="log"),
        y=alt.Y("case:N", title=None).sort(field="order", op="min").axis(grid=True),
        color=alt.Color("who:N", title=None, scale=colours).legend(orient="top"),
    ).save(path, scale_factor=1.5)
