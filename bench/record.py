"""Record a long capture with perf, for `make bench BENCH_ARGS='--capture DIRECTORY'`.

It samples 200 times as often as a continuous profiler does, so that a hundred seconds give the
variety of stacks that five hours would.  Without a command it records bench/workload/.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from capture import Capture, numbering, write_compact
from pprof_file import Frame, Stack
from throwaway import Failure, run

FREQUENCY = 20_000
SAMPLES_EACH = 1000

FRAME_LINE = re.compile(r"\s*[0-9a-f]+ (.*?)(?:\+0x([0-9a-f]+))? \((.*)\)")


class Place(NamedTuple):
    """An instruction."""

    binary: str
    symbol: str
    offset: int


def workload(scratch: Path, seconds: int) -> list[str]:
    program = scratch / "workload"
    run("go", "build", "-o", program, Path(__file__).parent / "workload" / "main.go")
    return ["env", "GOMAXPROCS=1", str(program), f"{run('go', 'env', 'GOROOT')}/src", f"{seconds}s"]


def samples(data: Path) -> Iterator[list[Place]]:
    """Each sample's stack, from the root."""
    command = ["perf", "script", "-i", str(data), "--no-inline", "-F", "ip,sym,symoff,dso"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as perf:
        stack: list[Place] = []
        for line in perf.stdout or []:
            if found := FRAME_LINE.match(line):
                # A caller's address is that of the instruction after the call.
                stack.append(Place(found[3], found[1], int(found[2] or "0", 16) - bool(stack)))
            elif stack:
                yield stack[::-1]
                stack = []
    if perf.returncode:
        raise Failure("perf script failed")


def source_lines(binary: str, places: Sequence[Place]) -> dict[Place, Frame]:
    """The frames of those places that a Go program's own tables know."""
    try:
        run("go", "version", binary)
        symbols = re.findall(r"(?m)^ *([0-9a-f]+) [Tt] (.*)$", run("go", "tool", "nm", binary))
    except Failure:
        return {}
    starts = {symbol: int(address, 16) for address, symbol in symbols}
    known = [place for place in places if place.symbol in starts]
    addresses = "".join(f"{starts[place.symbol] + place.offset:x}\n" for place in known)
    answers = run("go", "tool", "addr2line", binary, input=addresses).splitlines()[1::2]
    return {
        place: Frame(place.symbol, file, int(line))
        for place, (file, line) in zip(known, (answer.rsplit(":", 1) for answer in answers))
        if int(line) > 0
    }


def as_capture(data: Path) -> Capture:
    places: dict[Place, int] = numbering()
    paths: dict[Stack, int] = numbering()
    sampled = [paths[tuple(map(places.__getitem__, stack))] for stack in samples(data)]
    if len(sampled) < SAMPLES_EACH:
        raise Failure(f"perf took {len(sampled)} samples, and a profile needs {SAMPLES_EACH}")

    by_binary = defaultdict(list)
    for place in places:
        by_binary[place.binary].append(place)
    located: dict[Place, Frame] = {}
    for binary, its_places in by_binary.items():
        located |= source_lines(binary, its_places)

    # An inlined call has no frame of its own, so a function keeps the first file that it shows.
    files: dict[tuple[str, str], str] = {}
    frames: dict[Frame, int] = numbering()
    frame_of = []
    for place in sorted(places, key=lambda place: place.offset):
        files.setdefault(place[:2], located[place].file if place in located else place.binary)
    for place in places:
        line = located[place].line if place in located else 0
        frame_of.append(frames[Frame(place.symbol, files[place[:2]], line)])

    stacks: dict[Stack, int] = numbering()
    stack_of = [stacks[tuple(frame_of[place] for place in path)] for path in paths]
    profiles: list[dict[int, int]] = [
        Counter(stack_of[path] for path in sampled[end - SAMPLES_EACH : end])
        for end in range(SAMPLES_EACH, len(sampled) + 1, SAMPLES_EACH)
    ]
    return Capture(list(frames), list(stacks), profiles).in_order()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("--seconds", type=int, default=100, help="of the workload; default: %(default)s")
    option("directory", type=Path)
    option("command", nargs="*", help="another program, built with frame pointers, after --")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "perf.data")
        command = options.command or workload(Path(scratch), options.seconds)
        run("perf", "record", "-e", "cpu-clock", "-F", FREQUENCY, "-g", "--no-buildid-cache",
            "-o", data, "--", *command)
        capture = as_capture(data)
    write_compact(capture, options.directory)
    print(f"{len(capture.profiles):,} profiles, {len(capture.stacks):,} stacks and "
          f"{len({frame[:2] for frame in capture.frames}):,} functions in {options.directory}")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"record: {error}")
