"""The outcomes as a summary in Markdown, and as a data file."""

import csv
import statistics
from collections.abc import Iterable
from pathlib import Path

from benchmarks.bench import Outcome
from benchmarks.processes import Run

# Ratios count toward the summary only where the peer needs this long.
_FROM_SECONDS = {"warm": 2, "one thread": 2, "sorted": 2, "command": 5}
_RESEARCH_SECONDS = 0.1
_STAGES = ("read", "search", "sort", "write")


def table(header: str, rows: Iterable[list]) -> str:
    lines = [header.split("|"), ["---"] + ["--:"] * header.count("|"), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def _ours(outcome: Outcome) -> dict[str, float]:
    seconds = outcome.warm, outcome.one_thread, outcome.stages["seconds"], outcome.command.seconds
    return dict(zip(_FROM_SECONDS, seconds, strict=True))


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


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
    research = [(o.peers["REFIM"], o) for o in outcomes if "REFIM" in o.peers]
    slow = [(peer.seconds, o) for peer, o in research if peer.seconds >= _RESEARCH_SECONDS]
    for measure in ("warm", "sorted") if slow else ():
        ratios = [theirs / _ours(o)[measure] for theirs, o in slow]
        figures = (f"{each:.2f}" for each in (min(ratios), statistics.geometric_mean(ratios)))
        rows.append([f"against REFIM, {measure}", len(ratios), *figures])
    return table("Ratio|Cases|At least|Geometric mean", rows)


def save_cases(outcomes: list[Outcome], path: Path) -> None:
    """A row for each case. A peer's time starts with > if it was stopped."""

    def seconds(run: Run | None) -> str:
        return f"{'>' * run.timed_out}{run.seconds:.3f}" if run else ""

    def row(outcome: Outcome) -> dict[str, object]:
        peer = outcome.peers.get(outcome.fastest)
        ours = _ours(outcome) | {stage: outcome.stages.get(stage) for stage in _STAGES}
        return {
            "case": outcome.case.name,
            "patterns": outcome.patterns,
            **{f"{k.replace(' ', '_')}_s": f"{v:.3f}" if v else "" for k, v in ours.items()},
            "command_mb": round(outcome.command.megabytes),
            "peer": outcome.fastest,
            "peer_s": seconds(peer),
            "peer_mb": peer and round(peer.megabytes),
            "refim_s": seconds(outcome.peers.get("REFIM")),
            "refim_one_thread_s": seconds(outcome.research_alone),
        }

    rows = list(map(row, outcomes))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
