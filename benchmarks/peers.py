"""How to call each peer, given the path of a built one."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

# Takes the program, the input, the output, the case's options and the number of threads.
Command = Callable[[Path, Path, Path, dict[str, Any], int], list[Any]]


class Peer(NamedTuple):
    program: str  # The benchmark's flag for its path.
    command: Command
    established: bool = True  # Research code is shown, but is not what ratios are taken to.
    loses_patterns: bool = False  # Known to, so fewer than ours is no disagreement.
    counts_with: str | None = None  # Finds the count in its report, if it writes no patterns.


PROGRAMS = {
    "spmf": "spmf.jar",
    "dphim": "DPHIM's `run`",
    "husp_sp": "a jar of HUSP-SP that takes the input file and the minimum share",
    "refim": "G-HUIM's CPU miner, REFIM",
    "pami": "a Python with PAMI installed",
}

_PAMI = """
import sys
from PAMI.highUtilityPattern.basic.EFIM import EFIM
miner = EFIM(sys.argv[1], int(sys.argv[3]), " ")
miner.mine()
miner.save(sys.argv[2])
"""


def _spmf(algorithm: str, *keywords: str) -> Peer:
    def command(jar: Path, source: Path, output: Path, options: dict[str, Any], _: int) -> list:
        return ["java", "-jar", jar, "run", algorithm, source, output, *map(options.get, keywords)]

    return Peer("spmf", command)


def _dphim(program: Path, source: Path, output: Path, options: dict, threads: int) -> list:
    settings = ["-a", "efim", "-s", "sp", "-t", threads, "-m", options["min_utility"]]
    return [program, *settings, "-i", source, "-o", output]


def _refim(program: Path, source: Path, output: Path, options: dict, threads: int) -> list:
    return [program, source, output, options["min_utility"], " ", threads]


def _pami(python: Path, source: Path, output: Path, options: dict, _: int) -> list:
    return [python, "-c", _PAMI, source, output, options["min_utility"]]


def _husp_sp(jar: Path, source: Path, _: Path, options: dict, __: int) -> list:
    total = sum(map(int, re.findall(r"SUtility:(\d+)", source.read_text())))
    # It rounds the share of the total down to a whole number.
    return ["java", "-jar", jar, source, (options["min_utility"] + 0.5) / total]


def _uspan(jar: Path, source: Path, output: Path, options: dict, _: int) -> list:
    return ["java", "-jar", jar, "run", "USpan", source, output, options["min_utility"], 1000]


PEERS = {
    "HUSP-SP": Peer("husp_sp", _husp_sp, loses_patterns=True, counts_with=r"HUSPs: (\d+)"),
    "USpan": Peer("spmf", _uspan, loses_patterns=True),
    "EFIM-Closed": _spmf("EFIM-Closed", "min_utility"),
    **{name: _spmf(name, "min_utility") for name in ("EFIM", "HMiner", "ULB-Miner", "FHN")},
    "d2HUP": _spmf("D2HUP", "min_utility"),
    "THUI": _spmf("THUI", "top"),
    "FHM+": _spmf("FHM+", "min_utility", "min_length", "max_length"),
    "DPHIM": Peer("dphim", _dphim),
    "PAMI": Peer("pami", _pami),
    "REFIM": Peer("refim", _refim, established=False),
}
