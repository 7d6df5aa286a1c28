"""Time one job, file to file, in a process that has already run it. Prints JSON."""

import json
import sys
import time
from pathlib import Path

import utilmine as um
from utilmine.options.jobs import JOBS


def main(job: str, source: str, output: str, options: str, repeats: str) -> None:
    mine, runs = getattr(um, JOBS[job].function), []
    for _ in range(int(repeats) + 1):
        Path(output).unlink(missing_ok=True)
        started = time.perf_counter()
        result = mine(source, output=output, **json.loads(options))
        runs.append({"seconds": time.perf_counter() - started, **getattr(result, "timings", {})})
        runs[-1]["patterns"] = len(result) if isinstance(result, um.Patterns) else 0
        del result
    print(json.dumps(min(runs[1:], key=lambda run: run["seconds"])))


if __name__ == "__main__":
    main(*sys.argv[1:])
