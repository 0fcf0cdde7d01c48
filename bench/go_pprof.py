"""Go's pprof on one core, as an alternative to profile_merge() and profile_top()."""

import os
import re
from pathlib import Path

from measure import Timed, best, children_cpu
from throwaway import run
from workbench import Top

# flat, flat%, sum%, cum, cum%, name
LINE = re.compile(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*?)(?: \((?:partial-)?inline\))?$", re.M)


def pprof_top(files: list[Path], granularity: str) -> Timed[Top]:
    """Flat and cumulative samples by the name that pprof prints."""
    # `go tool` would add its own start, and in newer versions a build.
    program = run("go", "tool", "-n", "pprof")
    command = [
        program, "-top", f"-{granularity}", "-sample_index=samples", "-symbolize=none",
        "-nodecount=0", "-nodefraction=0", "-edgefraction=0", *files,
    ]
    timed = best(lambda: run(*command, env={**os.environ, "GOMAXPROCS": "1"}), children_cpu, 2)
    top: Top = {name: (int(flat), int(cum)) for flat, cum, name in LINE.findall(timed.answer)}
    return Timed(timed.seconds, top)
