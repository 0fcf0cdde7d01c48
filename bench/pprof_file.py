"""Reads and writes pprof files without the extension, so that its answers can be checked.

The numbers of the fields are those of profile.proto.
"""

import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

# What Go's runtime sends: ten seconds at 100 Hz.
SECONDS = 10
PERIOD = 10_000_000
FIRST_START = 1_800_000_000

GZIP = b"\x1f\x8b"


class Frame(NamedTuple):
    name: str
    file: str  # or the module, where the file is not known
    line: int


# Numbers of frames, from the root.
Stack = tuple[int, ...]


@cache
def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


@cache
def integer(field: int, value: int) -> bytes:
    return varint(field << 3) + varint(value)


def nested(field: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return varint(field << 3 | 2) + varint(len(body)) + body


def write(
    index: int, samples: Sequence[tuple[Stack, int]], frames: Sequence[Frame],
    unit: str = "nanoseconds",
) -> bytes:
    """The index-th CPU profile of a process.  As in Go's, ids count up from 1 as they are used."""
    texts = ["", "samples", "count", "cpu", unit]
    count, cpu = integer(1, 1) + integer(2, 2), integer(1, 3) + integer(2, 4)
    parts = [
        nested(1, count), nested(1, cpu), nested(11, cpu), integer(12, PERIOD),
        integer(9, (FIRST_START + index * SECONDS) * 10**9), integer(10, SECONDS * 10**9),
    ]
    strings: dict[str, int] = defaultdict(lambda: len(strings), zip(texts, range(len(texts))))
    locations: dict[int, bytes] = defaultdict(lambda: varint(len(locations) + 1))
    functions: dict[tuple[str, str], int] = defaultdict(lambda: len(functions) + 1)
    for stack, weight in samples:
        parts.append(nested(2, nested(1, *map(locations.__getitem__, stack[::-1])),
                            nested(2, varint(weight), varint(weight * PERIOD))))
    for id, number in enumerate(locations, 1):
        name, file, line = frames[number]
        parts.append(nested(4, integer(1, id),
                            nested(4, integer(1, functions[name, file]), integer(2, line))))
    for (name, file), id in functions.items():
        parts.append(nested(5, integer(1, id), integer(2, strings[name]),
                            integer(4, strings[file])))
    parts += [nested(6, text.encode()) for text in strings]
    return gzip.compress(b"".join(parts), 6, mtime=0)


def varint_at(data: bytes, place: int) -> tuple[int, int]:
    """A number, and the place after it."""
    number = shift = 0
    while data[place] > 127:
        number |= (data[place] & 127) << shift
        place, shift = place + 1, shift + 7
    return number | data[place] << shift, place + 1


class Message:
    """The fields of a message, each a list of numbers or of bytes."""

    def __init__(self, data: bytes) -> None:
        self.fields: dict[int, list[Any]] = defaultdict(list)
        place = 0
        while place < len(data):
            key, place = varint_at(data, place)
            if key & 7 not in (0, 2):
                raise ValueError(f"a field of wire type {key & 7}")
            number, place = varint_at(data, place)
            if key & 7 == 0:
                self.fields[key >> 3].append(number)
            else:
                self.fields[key >> 3].append(data[place : place + number])
                place += number

    def number(self, field: int) -> int:
        return int(self.fields[field][-1]) if self.fields[field] else 0

    def numbers(self, field: int) -> Iterator[int]:
        """A repeated field, packed or not."""
        for value in self.fields[field]:
            if isinstance(value, int):
                yield value
                continue
            place = 0
            while place < len(value):
                number, place = varint_at(value, place)
                yield number

    def messages(self, field: int) -> list["Message"]:
        return [Message(data) for data in self.fields[field]]

    def by_id(self, field: int) -> dict[int, "Message"]:
        return {message.number(1): message for message in self.messages(field)}


def read(data: bytes, frames: Mapping[Frame, int]) -> Counter[Stack]:
    """Each stack's weight in the default metric.  frames must number any frame that it is given."""
    profile = Message(gzip.decompress(data) if data.startswith(GZIP) else data)
    strings = [text.decode(errors="replace") for text in profile.fields[6]]
    types = [sample_type.number(1) for sample_type in profile.messages(1)]
    metric = types.index(profile.number(14)) if profile.number(14) in types else len(types) - 1
    modules = {id: strings[mapping.number(5)] for id, mapping in profile.by_id(3).items()}
    functions = profile.by_id(5)

    def frames_of(location: Message) -> Iterator[int]:
        for line in location.messages(4) or [Message(b"")]:
            function = functions.get(line.number(1)) or Message(b"")
            name = strings[function.number(2)] or hex(location.number(3))
            file = strings[function.number(4)] or modules.get(location.number(2), "")
            yield frames[Frame(name, file, line.number(2))]

    locations = {id: list(frames_of(location)) for id, location in profile.by_id(4).items()}
    weights: Counter[Stack] = Counter()
    for sample in profile.messages(2):
        from_leaf = [frame for id in sample.numbers(1) for frame in locations[id]]
        weights[tuple(from_leaf[::-1])] += list(sample.numbers(2))[metric]
    return +weights
