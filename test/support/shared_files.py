"""Reads symbols and thin values, and writes them, going by docs/internals/storage.md alone."""

import ctypes
import hashlib
import io
import itertools
import json
import struct
from collections import Counter, defaultdict

from stored_files import FRAMES, META, NAMES, STACKS, Binary, join, split, uint, uints, zstd

PREFIX = 17
DIGEST = slice(2, 10)
SIZED = 63
IS_STACK, HAS_CHILDREN, HAS_SIBLING = 1, 2, 4

zstd.ZSTD_createDCtx.restype = ctypes.c_void_p
CONTEXT = ctypes.c_void_p(zstd.ZSTD_createDCtx())


def zigzag(value):
    return value << 1 ^ value >> 63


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

    def fields(self, widths):
        data, at, values = self.read((sum(widths) + 7) // 8), 0, []
        for width in widths:
            word = int.from_bytes(data[at // 8 : at // 8 + 8], "little")
            values.append(word >> at % 8 & (1 << width) - 1)
            at += width
        return values

    def column(self, count):
        coding, width = divmod(self.uint(), 64)
        codes = self.fields([width] * count)
        at = -1
        while step := self.uint():
            at += step
            codes[at] |= self.uint() << width
        return [(code, unzigzag(code), code + 1)[coding] for code in codes]

    def gaps(self, count):
        """A column, or sized gaps."""
        start = self.tell()
        if self.uint() != SIZED:
            self.seek(start)
            return self.column(count)
        least = self.uint()
        widths = [least + size for size in self.fields([4] * count)]
        return [2**width + bits - 2**least for width, bits in zip(widths, self.fields(widths))]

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
        return [end - 1 for end in itertools.accumulate(n + 1 for n in self.gaps(count))]


def column(values, width):
    """Zigzag codes, of any width."""
    codes = list(map(zigzag, values))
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


def read_runs(r, node_count, stack_count):
    """The stacks of section 2, as tuples of frame numbers that begin with the root's."""
    nodes, followed = [(0,)], {}
    while len(nodes) <= node_count:
        path = nodes[-1][: len(nodes[-1]) - r.uint()]
        for _ in range(r.uint()):
            if code := r.uint():
                followed[path[-1]] = path[-1] + unzigzag(code - 1)
            path += (followed[path[-1]],)
            nodes.append(path)
    ends = itertools.accumulate(r.uint() + 1 for _ in range(stack_count))
    return [nodes[end - 1] for end in ends]


def write_steps(stacks, frame_count):
    """Section 2 of version 2, for such stacks."""
    nodes = sorted({stack[:depth] for stack in stacks for depth in range(2, len(stack) + 1)})
    last_child, previous_child, stacks = {node[:-1]: node for node in nodes}, {}, set(stacks)
    taken = []
    for node in nodes:
        parent, frame = node[:-1], node[-1]
        context = 2 * previous_child[parent] - 1 if parent in previous_child else 2 * parent[-1]
        previous_child[parent] = frame
        taken.append((context, frame, IS_STACK * (node in stacks)
                      + HAS_CHILDREN * (node in last_child)
                      + HAS_SIBLING * (node != last_child[parent])))
    uses, lists, rank_of = Counter(taken), defaultdict(list), {}
    for step in sorted(uses, key=lambda step: (step[0], -uses[step], step)):
        context, frame, flags = step
        rank_of[step] = len(lists[context])
        if not lists[context]:
            previous = (context + 1) // 2
        lists[context].append(8 * zigzag(frame - previous) + flags)
        previous = frame
    table = [lists[context] for context in range(2 * frame_count + 1)]
    ranks = [rank_of[step] for step in taken]
    starts = []
    for first in (quarter * (len(nodes) // 4) for quarter in (1, 2, 3)):
        if nodes:
            node = nodes[first]
            for depth in range(1, len(node) - 1):
                if node[: depth + 1] != last_child[node[:depth]]:
                    starts += depth, 2 * node[depth] - 1
            starts += len(node) - 1, taken[first][0]
        starts.append(0)
    return (uints(*map(len, table), *itertools.chain(*table), (0,) in stacks, *starts)
            + bytes(min(rank, 255) for rank in ranks)
            + uints(*(rank - 255 for rank in ranks if rank >= 255)))


class Symbols:
    def __init__(self, value):
        self.prefix = value[:PREFIX]
        self.source, self.summary, self.sections = split(value[PREFIX:])

    def __bytes__(self):
        """A value of version 1, with digests that are worked out anew."""
        parts = [self.summary] + [self.sections.get(kind, b"") for kind in range(6)]
        digest = hashlib.sha256(b"".join(struct.pack(">I", len(part)) + part for part in parts))
        return Binary(b"\1" + digest.digest()[:16] + join(self.source, self.summary, self.sections))

    def samples(self):
        return [sample.encode() for sample in json.loads(self.sections[META])["dictionary"]]

    def paths(self):
        _, node_count, stack_count, _ = counts(self.summary)
        return read_runs(Reader(self.sections.get(STACKS, b"")), node_count, stack_count)

    def stacks(self):
        """By number, the names from the root."""
        names = [None, *frame_names(counts(self.summary)[0], self.sections)]
        return [[names[frame] for frame in path[1:]] for path in self.paths()]

    def steps(self):
        return write_steps(self.paths(), counts(self.summary)[0])

    def with_steps(self, steps):
        """Version 2 of this value of version 1, with both its digests."""
        first = bytes(self)
        body = bytearray(join(self.source, self.summary, {**self.sections, STACKS: steps}))
        body[DIGEST] = first[PREFIX:][DIGEST]
        return Binary(b"\2" + first[1:PREFIX] + body)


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
