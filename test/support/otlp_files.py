"""Writes OTLP files field by field, in the layout of version 1.10."""

import struct

from pprof_files import field, varint

MAPPINGS, LOCATIONS, FUNCTIONS, LINKS, STRINGS, ATTRIBUTES, STACKS = range(1, 8)
START = 1_700_000_000 * 10**9


def fixed64(number, value):
    return varint(number << 3 | 1) + struct.pack("<d" if isinstance(value, float) else "<Q", value)


class Shared(str):
    """Text that is written as an index into the dictionary."""


class Otlp:
    """Most methods return a message or an index; resource() adds to the file."""

    def __init__(self):
        self.tables = {table: {b"": 0} for table in range(1, 8)}
        self.resources = []

    def entry(self, table, message):
        return self.tables[table].setdefault(message, len(self.tables[table]))

    def string(self, text):
        return self.entry(STRINGS, text.encode() if isinstance(text, str) else text)

    def value(self, value):
        if isinstance(value, Shared):
            return field(8, self.string(value))
        if isinstance(value, str):
            return field(1, value.encode())
        if isinstance(value, int):
            return field(2 if isinstance(value, bool) else 3, value)
        if isinstance(value, float):
            return fixed64(4, value)
        if isinstance(value, list):
            return field(5, b"".join(field(1, self.value(item)) for item in value))
        if isinstance(value, dict):
            return field(6, self.pairs(1, value))
        return b"" if value is None else field(7, value)

    def pairs(self, number, attributes):
        return b"".join(field(number, (
            field(3, self.string(key)) if isinstance(key, Shared) else field(1, key.encode())
        ) + field(2, self.value(value))) for key, value in attributes.items())

    def listed(self, number, attributes):
        """A key may be (key, unit)."""
        indexes = []
        for key, value in (attributes or {}).items():
            key, unit = key if isinstance(key, tuple) else (key, "")
            indexes.append(self.entry(ATTRIBUTES, field(1, self.string(key))
                                      + field(2, self.value(value)) + field(3, self.string(unit))))
        return field(number, indexes) if indexes else b""

    def mapping(self, file, attributes=None, place=()):
        """The place is (start, limit, offset)."""
        numbers = b"".join(field(n, value) for n, value in enumerate(place, 1))
        return self.entry(
            MAPPINGS, numbers + field(4, self.string(file)) + self.listed(5, attributes))

    def location(self, *lines, mapping=0, address=0, attributes=None):
        """Each line, innermost first, is (name, file, line)."""
        return self.entry(LOCATIONS, field(1, mapping) + field(2, address) + b"".join(
            field(3, field(2, line) + field(1, self.entry(
                FUNCTIONS, field(1, self.string(name)) + field(3, self.string(file)))))
            for name, file, line in lines) + self.listed(4, attributes))

    def stack(self, locations):
        """From the root; each is an index or a name."""
        return self.entry(STACKS, field(1, [
            at if isinstance(at, int) else self.location((at, "", 0)) for at in locations[::-1]]))

    def link(self, trace_id, span_id):
        return self.entry(
            LINKS, field(1, bytes.fromhex(trace_id)) + field(2, bytes.fromhex(span_id)))

    def sample(self, locations, values=(), offsets=(), attributes=None, link=0):
        times = b"".join(struct.pack("<Q", START + offset) for offset in offsets)
        return (field(1, self.stack(locations)) + self.listed(2, attributes)
                + (field(3, link) if link else b"") + (field(4, list(values)) if values else b"")
                + (field(5, times) if times else b""))

    def value_type(self, number, name):
        return field(number, b"".join(
            field(n, self.string(part)) for n, part in enumerate(name.split("/"), 1)))

    def profile(self, sample_type, *samples, start=START, duration=10**9, more=b""):
        return (self.value_type(1, sample_type) + b"".join(field(2, s) for s in samples)
                + fixed64(3, start) + field(4, duration) + more)

    def resource(self, attributes, *profiles, scope=None):
        header = field(1, field(1, b"agent") + self.pairs(3, scope)) if scope else b""
        self.resources.append(field(1, field(1, self.pairs(1, attributes)) + field(
            2, header + b"".join(field(2, profile) for profile in profiles))))
        return self

    def dictionary(self):
        return field(2, b"".join(
            field(table, entry) for table, entries in self.tables.items() for entry in entries))

    def __bytes__(self):
        return b"".join(self.resources) + self.dictionary()


def everything():
    """A small file that has every field that the reader knows."""
    f = Otlp()
    app = f.mapping("/bin/app", {"process.executable.build_id.gnu": "b1d"})
    inlined = f.location(("work", "w.go", 20), ("main", "main.go", 11), mapping=app,
                         attributes={"profile.frame.type": "go", "module": "m"})
    nameless = f.location(mapping=app, address=0xBEEF)
    worker = {"thread.id": 7, "thread.name": Shared("worker"), ("size", "By"): 4}
    more = (f.value_type(5, "cpu/ns") + field(6, 50) + field(7, bytes(range(16)))
            + f.listed(11, {"note": ["a", 1]}))
    f.resource(
        {"service.name": "shop", Shared("process.pid"): 12},
        f.profile("samples/count",
                  f.sample([inlined], offsets=[30, 10], attributes=worker,
                           link=f.link("ab" * 16, "cd" * 8)),
                  f.sample([inlined, nameless], offsets=[20], attributes={"thread.name": "gc"}),
                  more=more),
        f.profile("off_cpu/ns", f.sample(["wait"], [5, 6], [40, 50], worker)))
    return f.resource(
        {"service.name": "cart", "all": {"b": True, "d": 1.5, "x": b"\0\xff", "n": None}},
        f.profile("inuse_space/By", f.sample(["a"], [100]), f.sample(["a", "b"], [200])),
        f.profile("inuse_objects/count", f.sample(["a"], [1]), f.sample(["a", "b"], [2])),
        scope={"pprof.scope.sample_type_order": [1, 0],
               "pprof.scope.default_sample_type": "inuse_objects"})
