"""A long capture: consecutive profiles of one program, whose stacks keep growing.

A capture is a directory of pprof files, or of the three files of the compact form that
docs/reference/benchmarks.md describes.  The benchmark needs it both as pprof files and as tables,
which take a while to write, so they are kept under build/.
"""

import csv
import gzip
import hashlib
import json
import lzma
import math
import multiprocessing
import os
import random
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from typing import TypeVar

import pprof_file
from pprof_file import Frame, Stack
from throwaway import ROOT, Failure, locked

T = TypeVar("T")

COMPACT = ("frames.tsv.xz", "stacks.txt.xz", "profiles.txt.xz")
PPROF_SUFFIXES = (".pb.gz", ".pb", ".pprof", ".prof")
SPLICE_TRIES = 20


def numbering() -> dict[T, int]:
    """A dictionary that gives each new key the next number."""
    numbers: dict[T, int] = defaultdict(lambda: len(numbers))
    return numbers


@dataclass
class Capture:
    frames: list[Frame]
    stacks: list[Stack]
    profiles: list[dict[int, int]]  # the count of each stack, by its number
    unit: int = pprof_file.PERIOD  # what a count of 1 weighs in the default metric

    def in_order(self) -> "Capture":
        """The same with its stacks sorted, which lets the rivals compress them best."""
        order = sorted(range(len(self.stacks)), key=self.stacks.__getitem__)
        place = {old: new for new, old in enumerate(order)}
        profiles = [
            dict(sorted((place[stack], count) for stack, count in counts.items()))
            for counts in self.profiles
        ]
        return Capture(self.frames, [self.stacks[old] for old in order], profiles, self.unit)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the input that a reader trips over."""
    try:
        yield
    except (ValueError, LookupError, TypeError, EOFError, OSError, lzma.LZMAError) as error:
        raise Failure(f"cannot read {path}: {error!r}") from error


def read_compact(directory: Path) -> Capture:
    frame_lines, stack_lines, profile_lines = (
        lzma.decompress((directory / name).read_bytes()).decode().splitlines() for name in COMPACT
    )
    fields = (line.split("\t") for line in frame_lines)
    frames = [Frame(name, file, int(line)) for name, file, line in fields]
    stacks: list[Stack] = []
    stack: Stack = ()
    for line in stack_lines:
        shared, *others = map(int, line.split())
        stack = (*stack[:shared], *others)
        stacks.append(stack)
    samples = (accumulate(map(int, line.split())) for line in profile_lines)
    return Capture(frames, stacks, [Counter(numbers) for numbers in samples])


def write_compact(capture: Capture, directory: Path) -> None:
    def stack_line(before: Stack, stack: Stack) -> str:
        shared = len(os.path.commonprefix([before, stack]))
        return " ".join(map(str, (shared, *stack[shared:])))

    def profile_line(counts: Mapping[int, int]) -> str:
        samples = sorted(Counter(counts).elements())
        return " ".join(str(this - before) for before, this in zip([0, *samples], samples))

    directory.mkdir(parents=True, exist_ok=True)
    for name, lines in zip(COMPACT, (
        ("\t".join(map(str, frame)) for frame in capture.frames),
        map(stack_line, [(), *capture.stacks], capture.stacks),
        map(profile_line, capture.profiles),
    )):
        with lzma.open(directory / name, "wt", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)


def read_pprof(files: Iterable[Path]) -> Capture:
    frames: dict[Frame, int] = numbering()
    stacks: dict[Stack, int] = numbering()
    profiles = []
    for file in files:
        with reading(file):
            weights = pprof_file.read(file.read_bytes(), frames)
        profiles.append({stacks[stack]: weight for stack, weight in weights.items()})
    unit = math.gcd(*{weight for profile in profiles for weight in profile.values()})
    counts = [{stack: weight // unit for stack, weight in each.items()} for each in profiles]
    return Capture(list(frames), list(stacks), counts, unit).in_order()


def files_of(source: Path) -> list[Path]:
    files = [source / name for name in COMPACT] if (source / COMPACT[0]).exists() else sorted(
        file for file in source.iterdir() if file.name.endswith(PPROF_SUFFIXES))
    if not files:
        raise Failure(f"{source} has neither {COMPACT[0]} nor *{', *'.join(PPROF_SUFFIXES)}")
    return files


def read_capture(source: Path) -> Capture:
    files = files_of(source)
    with reading(source):
        return read_compact(source) if files[0].name == COMPACT[0] else read_pprof(files)


def spliced(capture: Capture, times: int) -> Capture:
    """The capture, then copies in which each stack goes on as another does from a frame of both.

    So every call is one that the program made, and a copy repeats its stacks as the original does.
    """
    chance = random.Random(0).random
    endings: dict[Stack, list[Stack]] = defaultdict(list)  # by their first frame
    for stack in capture.stacks:
        ending = stack[int(chance() * len(stack)) :]
        endings[ending[:1]].append(ending)
    stacks: dict[Stack, int] = numbering()
    stacks.update((stack, number) for number, stack in enumerate(capture.stacks))

    def splice(stack: Stack) -> int:
        """The number of a new stack, if a few tries find one."""
        for _ in range(SPLICE_TRIES):
            depth = int(chance() * len(stack))
            choices = endings.get(stack[depth : depth + 1]) or [stack[depth:]]
            result = stack[:depth] + choices[int(chance() * len(choices))]
            if result not in stacks:
                break
        return stacks[result]

    profiles = list(capture.profiles)
    for _ in range(times - 1):
        new = [splice(stack) for stack in capture.stacks]
        for counts in capture.profiles:
            copy: dict[int, int] = defaultdict(int)
            for number, count in counts.items():
                copy[new[number]] += count
            profiles.append(copy)
    return Capture(capture.frames, list(stacks), profiles)


def write_pprof(capture: Capture, directory: Path) -> None:
    """On all cores."""
    def write(first: int) -> None:
        for index in range(first, len(capture.profiles), cores):
            samples = [(capture.stacks[n], count) for n, count in capture.profiles[index].items()]
            data = pprof_file.write(index, samples, capture.frames)
            (directory / f"{index:06}.pb.gz").write_bytes(data)

    cores = len(os.sched_getaffinity(0))
    fork = multiprocessing.get_context("fork")
    writers = [fork.Process(target=write, args=[first]) for first in range(cores)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    if any(writer.exitcode for writer in writers):
        raise Failure(f"could not write the pprof files in {directory}")


def write_tables(capture: Capture, directory: Path) -> None:
    """frames.csv, stacks.csv and weights.csv, with the columns that column_stores.py names."""
    def table(name: str, rows: Iterable[Iterable[object]]) -> None:
        with open(directory / f"{name}.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)

    functions: dict[object, int] = numbering()
    table("frames", ((n, functions[frame[:2]], *frame) for n, frame in enumerate(capture.frames)))
    table("stacks", ((n, list(stack)) for n, stack in enumerate(capture.stacks) if stack))
    table("weights", (
        (n, *pair) for n, counts in enumerate(capture.profiles) for pair in counts.items()
    ))


def cached(directory: Path, inputs: Iterable[Path], fill: Callable[[Path], None]) -> Path:
    """A directory that fill has filled since any of the inputs last changed."""
    digest = hashlib.sha256()
    for file in inputs:
        digest.update(file.read_bytes())
    stamp = directory / "inputs.sha256"
    with locked(directory.with_name(f"{directory.name}.lock")):
        if not stamp.exists() or stamp.read_text() != digest.hexdigest():
            print(f"Making {os.path.relpath(directory)}", file=sys.stderr)
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            fill(directory)
            stamp.write_text(digest.hexdigest())
    return directory


class SpelledOut:
    """A capture's files under build/, at its own size or at a multiple, which has no tables."""

    def __init__(self, source: Path, times: int = 1) -> None:
        inputs = files_of(source)
        compact = inputs[0].name == COMPACT[0]

        def fill(directory: Path) -> None:
            capture = read_capture(source)
            if times == 1:
                write_tables(capture, directory)
            else:
                capture = spliced(capture, times)
            if compact or times > 1:
                write_pprof(capture, directory)
            else:
                for index, file in enumerate(inputs):
                    data = file.read_bytes()
                    packed = data if data.startswith(pprof_file.GZIP) else gzip.compress(data, 6)
                    (directory / f"{index:06}.pb.gz").write_bytes(packed)
            (directory / "facts.json").write_text(json.dumps({
                "stacks": len(set(chain.from_iterable(capture.profiles))),
                "weight": capture.unit * sum(sum(each.values()) for each in capture.profiles),
                "unit": capture.unit,
                "largest": {
                    "frame": len(capture.frames), "profile": len(capture.profiles),
                    "weight": max(max(each.values(), default=0) for each in capture.profiles),
                },
            }))

        place = hashlib.sha256(bytes(source.resolve())).hexdigest()[:8]
        self.directory = cached(
            ROOT / "build" / "captures" / f"{source.resolve().name}-{place}-x{times}",
            [*inputs, Path(__file__), Path(pprof_file.__file__)], fill)
        facts = json.loads((self.directory / "facts.json").read_text())
        self.stacks: int = facts["stacks"]
        self.weight: int = facts["weight"]
        self.unit: int = facts["unit"]
        self.largest: dict[str, int] = facts["largest"]
        self.files = sorted(self.directory.glob("*.pb.gz"))
        # A profile every ten seconds, or as many more as make them fit in a day.
        self.rows_an_hour = max(3600 // pprof_file.SECONDS, math.ceil(len(self.files) / 24))
