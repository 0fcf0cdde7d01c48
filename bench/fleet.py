"""Any number of different rows from a few hundred real Sentry profiles.

A row is a real profile with ids and a time of its own, less a random tenth of its
samples.  So its stacks, frames and weights are those of no other row, and no cache
could know it again.  Rows are put together from pieces of JSON that were written
once, which is many times faster than json.dumps().
"""

import json
import lzma
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import compress
from pathlib import Path
from typing import Any

from throwaway import Failure

Json = dict[str, Any]

# Turns random bytes into a mask that keeps nine in ten.
NINE_IN_TEN = bytes(byte >= 26 for byte in range(256))


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


class Source:
    """A real profile in the sample format, version 1."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.meta: Json = json.loads(text)
        body = self.meta.pop("profile")
        self.frames: list[Json] = body["frames"]
        self.stacks: list[list[int]] = body["stacks"]
        self.samples: list[Json] = body["samples"]
        self.frames_json = compact(self.frames)[1:-1]
        self.stacks_json = [compact(stack) for stack in self.stacks]
        self.samples_json = [compact(sample) for sample in self.samples]
        self.threads_json = compact(body["thread_metadata"])


@dataclass
class Row:
    """How a row differs from its source."""

    number: int
    source: Source
    kept: bytes  # a mask over the samples
    new_frames: list[Json]  # numbered on from the source's
    new_stacks: dict[int, list[int]]  # in place of the source's of these numbers

    def document(self) -> str:
        source = self.source
        ids = random.Random(self.number).randbytes(32).hex()
        meta = {
            **source.meta,
            "event_id": ids[:32],
            "timestamp": f"{datetime(2026, 1, 1) + timedelta(minutes=self.number):%FT%T.%fZ}",
            "transactions": [{**t, "trace_id": ids[32:]} for t in source.meta["transactions"]],
        }
        stacks = source.stacks_json.copy()
        for number, stack in self.new_stacks.items():
            stacks[number] = compact(stack)
        frames = ",".join([source.frames_json, *map(compact, self.new_frames)])
        samples = ",".join(compress(source.samples_json, self.kept))
        return (
            f'{compact(meta)[:-1]},"profile":{{"frames":[{frames}],"stacks":[{",".join(stacks)}],'
            f'"samples":[{samples}],"thread_metadata":{source.threads_json}}}}}'
        )


class Fleet:
    """The profiles of a directory's *.jsonl.xz, one a line."""

    def __init__(self, directory: Path, growing: bool) -> None:
        self.growing = growing
        self.sources = [
            Source(line)
            for path in sorted(directory.glob("*.jsonl.xz"))
            for line in lzma.decompress(path.read_bytes()).decode().splitlines()
        ]
        if not self.sources:
            raise Failure(f"no profiles in {directory}/*.jsonl.xz")

    def rows(self, count: int) -> Iterator[Row]:
        """The same rows at every call."""
        rng = random.Random(0)
        for number in range(count):
            source = self.sources[number % len(self.sources)]
            kept = rng.randbytes(len(source.samples)).translate(NINE_IN_TEN)
            row = Row(number, source, kept, [], {})
            if self.growing:
                grow(row, rng)
            yield row


def grow(row: Row, rng: random.Random) -> None:
    """Give a row stacks that no other has, and one function of its own.

    One stack in ten keeps its root half and gets the leaf half of another.
    """
    stacks, frames = row.source.stacks, row.source.frames
    for number in rng.sample(range(len(stacks)), len(stacks) // 10 + 1):
        stack, other = stacks[number], rng.choice(stacks)
        joint = rng.randrange(len(frames))
        row.new_stacks[number] = [*other[: len(other) // 2], joint, *stack[len(stack) // 2 :]]
    row.new_frames.append({**rng.choice(frames), "function": f"generated_{row.number}"})
    row.new_stacks[number].insert(0, len(frames))
