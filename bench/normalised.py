"""The fleet's rows as the tables of sql/normalised.sql, made without the extension."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import compress, count
from pathlib import Path
from typing import Any

from fleet import Json, Row, Source

TABLES = ("functions", "frames", "stacks", "samples")


def numbering() -> dict[Any, int]:
    """A dictionary that gives each new key the next number."""
    return defaultdict(count().__next__)


def write_tables(rows: Iterable[Row], directory: Path) -> None:
    """Write TABLE.csv for each of TABLES."""
    functions, frames, stacks, threads = (numbering() for _ in range(4))

    def frame_id(frame: Json) -> int:
        return frames[functions[frame["function"], frame["filename"]], frame["lineno"]]

    @cache
    def ids_of(source: Source) -> tuple[list[int], list[int], list[tuple[str, int, int]]]:
        frame_ids = [frame_id(frame) for frame in source.frames]
        stack_ids = [stacks[tuple(frame_ids[f] for f in stack)] for stack in source.stacks]
        return frame_ids, stack_ids, [
            (sample["elapsed_since_start_ns"], sample["stack_id"], threads[sample["thread_id"]])
            for sample in source.samples
        ]

    with open(directory / "samples.csv", "w") as file:
        for row in rows:
            frame_ids, stack_ids, samples = ids_of(row.source)
            frame_ids = frame_ids + [frame_id(frame) for frame in row.new_frames]
            stack_ids = stack_ids.copy()
            for number, stack in row.new_stacks.items():
                stack_ids[number] = stacks[tuple(frame_ids[f] for f in stack)]
            middles = [f",{row.number},{stack_id}," for stack_id in stack_ids]
            file.write("".join([
                f"{offset}{middles[stack]}{thread}\n"
                for offset, stack, thread in compress(samples, row.kept)
            ]))

    def write(table: str, records: Iterable[Iterable[object]]) -> None:
        with open(directory / f"{table}.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(records)

    write("functions", ((id, *key) for key, id in functions.items()))
    write("frames", ((id, *key) for key, id in frames.items()))
    write("stacks", ((id, ",".join(map(str, key))) for key, id in stacks.items()))
