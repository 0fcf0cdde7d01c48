"""Reads symbols and thin values, and writes thin ones, going by docs/internals/storage.md alone."""

import ctypes
import hashlib
import io
import itertools
import json
import struct

from stored_files import FRAMES, META, NAMES, STACKS, Binary, join, split, uint, uints, zstd

PREFIX = 17
DIGEST = slice(2, 10)

zstd.ZSTD_createDCtx.restype = ctypes.c_void_p
CONTEXT = ctypes.c_void_p(zstd.ZSTD_createDCtx())


def unzigzag(code):
    return code >> 1 ^ -(code & 1)


class Reader(io.BytesIO):
    def uint(self):
        number = 0
        for shift in itertools.count(0, 7):
            [byte] = self.read(1)
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number

    def column(self, count):
        is_zigzag, width = divmod(self.uint(), 64)
        bits = int.from_bytes(self.read((count * width + 7) // 8), "little")
        codes = [bits >> n * width & (1 << width) - 1 for n in range(count)]
        at = -1
        while step := self.uint():
            at += step
            codes[at] |= self.uint() << width
        return list(map(unzigzag, codes)) if is_zigzag else codes

    def weights(self, count):
        """A column that may be scaled."""
        start = self.tell()
        if self.uint():
            self.seek(start)
            return self.column(count)
        factor, distance = self.uint(), self.uint()
        packed = Reader(self.getvalue()[self.tell() + distance - 1:]) if distance else self
        return [factor * quotient for quotient in packed.column(count)]

    def numbers(self, count):
        """Things of which each says how many it passes over since the last."""
        return [end - 1 for end in itertools.accumulate(n + 1 for n in self.column(count))]


def column(values, width):
    """Zigzag codes, of any width."""
    codes = [value << 1 ^ value >> 63 for value in values]
    bits = sum((code & (1 << width) - 1) << n * width for n, code in enumerate(codes))
    out, last = uint(64 + width) + bits.to_bytes((len(codes) * width + 7) // 8, "little"), -1
    for n, code in enumerate(codes):
        if code >> width:
            out, last = out + uints(n - last, code >> width), n
    return out + uint(0)


def steps(numbers):
    return [later - earlier - 1 for earlier, later in zip([-1, *numbers], numbers)]


def counts(summary):
    """The numbers of frames, nodes and stacks, and the names of the metrics."""
    r = Reader(summary)
    r.uint()
    if r.uint():
        r.uint()
    _, _, frames, nodes, stacks, _, _, metrics, _ = (r.uint() for _ in range(9))
    names = []
    for _ in range(metrics):
        name, _, _ = r.read(r.uint()), r.read(r.uint()), r.uint()
        names.append(name.decode())
    return frames, nodes, stacks, names


def frame_names(count, sections):
    r, rests = Reader(sections.get(FRAMES, b"")), iter(sections.get(NAMES, b"").split(b"\0"))
    texts = dict.fromkeys([0x04, 0x08, 0x20], b"")
    for _ in range(count):
        flags = r.uint()
        for flag in texts:
            if flags & flag:
                texts[flag] = texts[flag][: r.uint()] + next(rests)
        r.uint()
        if flags & 0x40:
            r.uint()
        yield texts[0x20].decode()


class Symbols:
    def __init__(self, value):
        self.prefix = value[:PREFIX]
        self.source, self.summary, self.sections = split(value[PREFIX:])

    def __bytes__(self):
        """The value, with digests that are worked out anew."""
        parts = [self.summary] + [self.sections.get(kind, b"") for kind in range(6)]
        digest = hashlib.sha256(b"".join(struct.pack(">I", len(part)) + part for part in parts))
        return Binary(b"\1" + digest.digest()[:16] + join(self.source, self.summary, self.sections))

    def samples(self):
        return [sample.encode() for sample in json.loads(self.sections[META])["dictionary"]]

    def stacks(self):
        """By number, the names from the root."""
        frames, node_count, stack_count, _ = counts(self.summary)
        names = [None, *frame_names(frames, self.sections)]
        r, nodes, followed = Reader(self.sections.get(STACKS, b"")), [(0,)], {}
        while len(nodes) <= node_count:
            path = nodes[-1][: len(nodes[-1]) - r.uint()]
            for _ in range(r.uint()):
                if code := r.uint():
                    followed[path[-1]] = path[-1] + unzigzag(code - 1)
                path += (followed[path[-1]],)
                nodes.append(path)
        ends = itertools.accumulate(r.uint() + 1 for _ in range(stack_count))
        return [[names[frame] for frame in nodes[end - 1][1:]] for end in ends]


class Thin:
    """Its sections are unpacked, and `numbers`, `nodes` and `weights` stand for section 2."""

    def __init__(self, value, symbols):
        dictionary = b"".join(symbols.samples())

        def unpack(packed, size):
            out = ctypes.create_string_buffer(size)
            sized = [(data, ctypes.c_size_t(len(data))) for data in (out, packed, dictionary)]
            assert zstd.ZSTD_decompress_usingDict(CONTEXT, *itertools.chain(*sized)) == size
            return out.raw

        self.prefix, self.digest = value[:PREFIX], value[PREFIX:][DIGEST]
        self.source, self.summary, self.sections = split(value[PREFIX:], unpack)
        _, nodes, stacks, metrics = counts(self.summary)
        r = Reader(self.sections.pop(STACKS))
        has_links = r.uint()
        self.numbers = r.numbers(stacks)
        self.nodes = r.numbers(nodes + 1) if has_links else None
        self.weights = {metric: r.weights(stacks) for metric in metrics}
        assert r.read() == b""

    def stacks_section(self, width=7):
        lists = [steps(self.numbers)] + ([steps(self.nodes)] if self.nodes else [])
        return uint(bool(self.nodes)) + b"".join(
            column(values, width) for values in [*lists, *self.weights.values()])

    def write(self, width=7):
        """Nothing is compressed, and the original's digest stays."""
        sections = {STACKS: self.stacks_section(width), **self.sections}
        body = bytearray(join(self.source, self.summary, sections, pack=bytes))
        body[DIGEST] = self.digest
        return Binary(self.prefix + body)
