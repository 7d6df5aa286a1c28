"""Measuring one case: utilmine warm and as a command, and then each peer."""

import argparse
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.cases import GENERATED, Case
from benchmarks.peers import PEERS, Peer
from benchmarks.processes import Run, best_of, module, must, run
from utilmine.options.declaration import flag

_OUR_LIMIT = 600


@dataclass
class Outcome:
    """`stages` are those of a warm call with the default sorting."""

    case: Case
    patterns: int
    warm: float
    one_thread: float
    stages: dict[str, float]
    command: Run
    peers: dict[str, Run] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # On peers that failed or disagree.
    research_alone: Run | None = None  # REFIM on one thread.

    @property
    def fastest(self) -> str | None:
        established = [name for name in self.peers if PEERS[name].established]
        return min(
            established,
            key=lambda n: (self.peers[n].timed_out, self.peers[n].seconds),
            default=None,
        )


class Bench:
    def __init__(self, settings: argparse.Namespace, scratch: Path) -> None:
        self.settings, self.scratch = settings, scratch

    def measure(self, case: Case) -> Outcome:
        source, self.output = self.source_of(case), self.scratch / f"patterns.{case.output}"
        warm, alone = self.warm(case, source), self.warm(case, source, threads=1)
        in_order = self.warm(case, source, unsorted=False) if "unsorted" in case.options else warm
        command = self.command(case, source)
        ours = self.digest(case) if case.peers else {"count": int(warm["patterns"])}
        outcome = Outcome(case, ours["count"], warm["seconds"], alone["seconds"], in_order, command)
        self.run_peers(outcome, source, ours)
        return outcome

    def source_of(self, case: Case) -> Path:
        source = self.settings.data / case.file
        if case.file.startswith(GENERATED) and not (source := self.scratch / source.name).exists():
            must(
                run(
                    module("benchmarks.generated", source.stem, self.settings.data, source),
                    _OUR_LIMIT,
                )
            )
        return renumbered(source, self.scratch / "renumbered.txt") if case.renumber else source

    def warm(self, case: Case, source: Path, **changes: Any) -> dict[str, float]:
        options = json.dumps({"threads": self.settings.threads} | case.options | changes)
        arguments = [case.job, source, self.output, options, self.settings.repeats]
        return json.loads(must(run(module("benchmarks.warm", *arguments), _OUR_LIMIT)).stdout)

    def command(self, case: Case, source: Path) -> Run:
        command = module("utilmine", case.job, source, "-o", self.output)
        for keyword, value in (case.options | {"threads": self.settings.threads}).items():
            command += [flag(keyword)] if value is True else [flag(keyword), value]
        return must(best_of(self.settings.repeats, command, _OUR_LIMIT, self.output))

    def digest(self, case: Case) -> dict[str, int]:
        found = json.loads(must(run(module("benchmarks.digest", self.output), _OUR_LIMIT)).stdout)
        # Patterns that tie for the last place of a top k may differ; their utilities may not.
        return found | ({"items": 0} if "top" in case.options else {})

    def run_peers(self, outcome: Outcome, source: Path, ours: dict[str, int]) -> None:
        """An established peer that lags behind the best so far is stopped."""
        case, limit = outcome.case, self.settings.limit
        for name in case.peers:
            peer = PEERS[name]
            if not (program := getattr(self.settings, peer.program)):
                continue
            threads = self.settings.threads
            command = peer.command(program, source, self.output, case.options, threads)
            allowed = limit if peer.established else self.settings.limit
            result = best_of(self.settings.repeats, command, allowed, self.output)
            if not result.timed_out:
                if result.status or not (peer.counts_with or self.output.exists()):
                    outcome.notes[name] = "failed"
                    continue
                if note := self.compare(case, peer, result, ours):
                    outcome.notes[name] = note
            outcome.peers[name] = result
            if peer.established:
                limit = min(limit, 1.25 * result.seconds)
            else:
                command = peer.command(program, source, self.output, case.options, 1)
                outcome.research_alone = best_of(
                    self.settings.repeats, command, allowed, self.output
                )

    def compare(self, case: Case, peer: Peer, result: Run, ours: dict[str, int]) -> str:
        if peer.counts_with:
            theirs = ours | {"count": int(re.search(peer.counts_with, result.stdout)[1])}
        else:
            theirs = self.digest(case)
        if peer.loses_patterns and theirs["count"] < ours["count"]:
            return f"lost {ours['count'] - theirs['count']:,}"
        return "" if theirs == ours else f"WRONG on one side: {theirs}, ours {ours}"


def renumbered(source: Path, target: Path) -> Path:
    numbers: dict[str, int] = {}
    with source.open(encoding="latin-1") as lines, target.open("w") as copy:
        for items, _, rest in (line.partition(":") for line in lines if line[0].isdigit()):
            # DPHIM skips a last line that has no line end.
            codes = (numbers.setdefault(item, len(numbers) + 1) for item in items.split())
            copy.write(f"{' '.join(map(str, codes))}:{rest.rstrip()}\n")
    return target
