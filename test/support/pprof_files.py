"""Writes pprof files field by field, so that a test can make them as odd as it likes."""


def varint(value):
    value &= 2**64 - 1
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def field(number, value):
    """An integer, bytes, or a list of integers to pack."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, list):
        value = b"".join(map(varint, value))
    return varint(number << 3 | 2) + varint(len(value)) + value


class Pprof:
    """Each method adds a field to self.fields; bytes() gives the file, strings last."""

    def __init__(self, *types):
        self.strings = {b"": 0}
        self.fields = []
        for sample_type in types or ["samples/count"]:
            name, unit = sample_type.split("/")
            self.add(1, self.message({1: name, 2: unit}))

    def string(self, text):
        text = text.encode() if isinstance(text, str) else text
        return self.strings.setdefault(text, len(self.strings))

    def message(self, fields):
        """Text becomes its index; None is left out."""
        return b"".join(
            field(number, value if isinstance(value, int) else self.string(value))
            for number, value in fields.items() if value is not None)

    def add(self, number, value):
        self.fields.append(field(number, self.string(value) if isinstance(value, str) else value))
        return self

    def mapping(self, id, file, build_id=None, start=None, limit=None, offset=None):
        return self.add(3, self.message(
            {1: id, 2: start, 3: limit, 4: offset, 5: file, 6: build_id}))

    def function(self, id, name, file=None, system_name=None, start_line=None):
        return self.add(5, self.message({1: id, 2: name, 3: system_name, 4: file, 5: start_line}))

    def location(self, id, *lines, mapping=None, address=None):
        """Each line is (function id, line[, column])."""
        return self.add(4, self.message({1: id, 2: mapping, 3: address}) + b"".join(
            field(4, self.message(dict(enumerate(line, 1)))) for line in lines))

    def named(self, *names):
        """A function and a location for each name, with ids from 1."""
        for id, name in enumerate(names, 1):
            self.function(id, name).location(id, (id, 0))
        return self

    def sample(self, locations, values, *labels, packed=True):
        """Each label is (key, text), (key, number) or (key, number, unit)."""
        if packed:
            body = field(1, locations) + field(2, values)
        else:
            body = b"".join([field(1, id) for id in locations] + [field(2, v) for v in values])
        for key, value, *unit in labels:
            body += field(3, self.message({
                1: key, 3 if isinstance(value, int) else 2: value, 4: unit[0] if unit else None}))
        return self.add(2, body)

    def string_table(self):
        return b"".join(field(6, text) for text in self.strings)

    def __bytes__(self):
        return b"".join(self.fields) + self.string_table()


def everything():
    """A small file that has every field that the reader knows."""
    file = Pprof("samples/count", "cpu/nanoseconds")
    file.mapping(1, "/bin/app", "b1d").function(1, "main", "main.go").function(2, "work", "w.go")
    file.location(1, (1, 10), mapping=1).location(2, (2, 20, 3), (1, 11), mapping=1)
    file.location(3, address=0xBEEF)
    file.sample([2, 1], [1, 10], ("trace_id", "t1"), ("size", 4, "bytes"), ("k", "a"), ("k", "b"))
    file.sample([3, 1], [2, 20], packed=False)
    file.add(7, "drop").add(8, "keep").add(9, 1_700_000_000 * 10**9).add(10, 5 * 10**9)
    file.add(11, file.message({1: "cpu", 2: "nanoseconds"})).add(12, 10).add(13, "one")
    return file.add(13, [file.string("two")]).add(14, "samples").add(15, "about.html")
