"""Writes profile_debug_file values as docs/internals/storage.md specifies them."""

from stored_files import string, uint, zigzag

DETAILS = {"exports": 0, "symbols": 1, "lines": 2}


def text(value):
    return string(value.encode() if isinstance(value, str) else value)


def envelope(kind, detail, name, ids, names, locations, index, blocks):
    """A value without a digest, whose blocks are not compressed."""
    header = b"".join([uint(kind), uint(DETAILS[detail]), text(name), uint(len(ids)),
                       *map(text, ids), uint(names), uint(locations), text(index),
                       *(uint(len(block)) * 2 for block in blocks)])
    return b"\x01" + bytes(16) + text(header) + b"".join(blocks)


class Places:
    """Writes places, each relative to the last that had a scope."""

    def __init__(self):
        self.file = self.line = 0

    def put(self, scope, file, line):
        if not scope:
            return uint(0)
        data = uint(scope) + zigzag(file - self.file) + zigzag(line - self.line)
        self.file, self.line = file, line
        return data


def range_block(ranges, number):
    scopes, places = {}, []
    for _, frames in ranges:
        place = (0, 0, 0)
        for function, file, line in frames:
            scope = scopes.setdefault((number(function), place), len(scopes) + 1)
            place = (scope, number(file), line)
        places.append(place)
    data, calls, last_name = uint(len(scopes)), Places(), 0
    for name, call in scopes:
        data += zigzag(name - last_name) + calls.put(*call)
        last_name = name
    lines = Places()
    data += lines.put(*places[0])
    for (before, _), (start, _), place in zip(ranges, ranges[1:], places[1:]):
        data += uint(start - before) + lines.put(*place)
    return data


def native_file(ids, ranges, segments=((0, 0, 2**32),), base=0, detail="lines", name="a.out",
                per_block=100):
    """Each range is a start and its (function, file, line)s, outermost first; the last has none.

    A segment is an offset in the file, an address and a size."""
    strings = {}

    def number(word):
        return strings.setdefault(word, len(strings) + 1) if word else 0

    parts = [ranges[i:i + per_block] for i in range(0, len(ranges), per_block)]
    blocks = [range_block(part, number) for part in parts]
    listed = list(strings)
    blocks += [b"".join(map(text, listed[i:i + 128])) for i in range(0, len(listed), 128)]
    starts = [0] + [part[0][0] for part in parts]
    index = b"".join([uint(base), uint(len(segments)), *(uint(n) for s in segments for n in s),
                      *(uint(b - a) for a, b in zip(starts, starts[1:]))])
    return envelope(0, detail, name, ids, len(strings), len(ranges), index, blocks)
