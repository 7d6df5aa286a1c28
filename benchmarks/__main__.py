"""Run utilmine and each available peer on the same cases, file to file, and compare."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import tables
from benchmarks.bench import Bench
from benchmarks.cases import CASES, GENERATED
from benchmarks.peers import PROGRAMS
from utilmine.options.declaration import flag


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("cases", nargs="*", help="names of cases; by default, all")
    for program, about in PROGRAMS.items():
        parser.add_argument(flag(program), type=Path, metavar="PATH", help=about)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3, help="each time is the best of these")
    parser.add_argument("--limit", type=float, default=30, help="seconds that a peer may take")
    parser.add_argument("--save", type=Path, help="a CSV file for the figures of every case")
    settings = parser.parse_intermixed_args()
    cases = [case for case in CASES if case.name in settings.cases or not settings.cases]
    present = [
        case
        for case in cases
        if case.file.startswith(GENERATED) or (settings.data / case.file).exists()
    ]
    lacking = [flag(program) for program in PROGRAMS if not getattr(settings, program)]
    lacking += sorted({case.file for case in cases if case not in present})
    print(f"Lacking: {', '.join(lacking) or 'nothing'}\n")
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        for outcome in map(Bench(settings, Path(scratch)).measure, present):
            outcomes.append(outcome)
            peers = (f"{n} {'>' * p.timed_out}{p.seconds:.2f}" for n, p in outcome.peers.items())
            print(
                outcome.case.name,
                f"{outcome.warm:.3f}",
                *peers,
                outcome.notes or "",
                file=sys.stderr,
            )
    print(tables.summary(outcomes))
    notes = [f"{o.case.name}: {n} {note}" for o in outcomes for n, note in o.notes.items()]
    print(*notes, sep="\n")
    if settings.save and outcomes:
        tables.save_cases(outcomes, settings.save)
    return 0 if outcomes and not any("WRONG" in note for note in notes) else 1


if __name__ == "__main__":
    sys.exit(main())
