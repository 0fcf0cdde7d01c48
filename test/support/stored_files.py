"""Takes stored values apart and writes new ones, going by docs/internals/storage.md alone.

The server accepts a value only if its own encoder gives the same digest, so whatever is
written here also tests that page.  It is the quick way to a value at a limit.
"""

import ctypes
import struct

import psycopg

from pprof_files import varint as uint

NAMES, FRAMES, STACKS, FRAME_DETAILS, SAMPLES, META = range(6)
FIXED = struct.Struct("<BBQI")
ZSTD_FRAME = 4 << 20

# The extension is built with these two libraries.
xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
xxh3.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
xxh3.restype = ctypes.c_uint64
zstd = ctypes.CDLL("libzstd.so.1")


class Binary(bytes):
    """As the parameter in `%s::profile`, this goes to the type's receive function."""


class BinaryDumper(psycopg.adapt.Dumper):
    format = psycopg.pq.Format.BINARY

    def dump(self, obj):
        return bytes(obj)


psycopg.adapters.register_dumper(Binary, BinaryDumper)


def zigzag(value):
    return uint(value << 1 ^ value >> 63)


def uints(*values):
    return b"".join(map(uint, values))


def string(text):
    return uint(len(text)) + text


def through_zstd(function, data, room, *level):
    out = ctypes.create_string_buffer(room)
    size = function(out, ctypes.c_size_t(room), data, ctypes.c_size_t(len(data)), *level)
    assert size >= 0
    return out.raw[:size]


def pack(section):
    frames = (section[at : at + ZSTD_FRAME] for at in range(0, len(section), ZSTD_FRAME))
    packed = b"".join(through_zstd(zstd.ZSTD_compress, f, 2 * len(f) + 64, 1) for f in frames)
    return min(section, packed, key=len)


def unpack(packed, size):
    return through_zstd(zstd.ZSTD_decompress, packed, size)


def join(source, summary, sections, pack=pack):
    """A value with the right digest, from unpacked sections by kind."""
    digest = xxh3(summary, len(summary), 0)
    header, body = summary, b""
    for kind, section in sorted(sections.items()):
        if section:
            digest = xxh3(section, len(section), digest + kind)
            packed = pack(section)
            header += uints(kind, len(packed), len(section))
            body += packed
    return Binary(FIXED.pack(1, source, digest, FIXED.size + len(header)) + header + body)


def split(value, unpack=unpack):
    """The arguments from which join() would make this value."""
    _, source, _, header_size = FIXED.unpack_from(value)
    at = FIXED.size

    def take():
        nonlocal at
        number = shift = 0
        while True:
            number |= (value[at] & 0x7F) << shift
            at, shift = at + 1, shift + 7
            if value[at - 1] < 0x80:
                return number

    take()  # detail
    if take():  # start
        take()
    *_, metrics, _ = [take() for _ in range(9)]
    for _ in range(metrics):
        for _ in "name", "unit":
            length = take()
            at += length
        take()
    summary, sections, offset = value[FIXED.size : at], {}, header_size
    while at < header_size:
        kind, size, unpacked = take(), take(), take()
        sections[kind] = value[offset : offset + size]
        if size != unpacked:
            sections[kind] = unpack(sections[kind], unpacked)
        offset += size
    return source, summary, sections


def comb(depth, teeth, rounds=1, metrics=1, name=b"f"):
    """A timeline of few bytes, whose stacks spell out to depth * teeth frames.

    Every frame has the same name, and stack n is line 1, depth - 1 times over, and then
    line n + 2.  One thread samples the stacks in turn, each `rounds` times, a nanosecond
    apart and with weights of 1.
    """
    samples = teeth * rounds
    names = [b"samples"] + [b"t%03d" % m for m in range(1, metrics)]
    summary = uints(2, 0, samples, 1, teeth + 1, depth - 1 + teeth, teeth, samples, 1, metrics, 0)
    summary += b"".join(string(m) + string(b"count") + zigzag(samples) for m in names)

    nodes = uints(0, depth, 3, 1) + bytes(depth - 3) + uint(3)
    nodes += b"".join(uints(1, 1, 2 * step + 1) for step in range(2, teeth + 1))
    first_round = uint(0) + uints(*range(2, teeth + 1))
    later_round = uint(teeth > 1) + first_round[1:]
    return join(0, summary, {
        NAMES: name + b"\0",
        FRAMES: uints(0x20, 0, 1) + uints(0, 1) * teeth,
        STACKS: nodes + uint(depth) + bytes(teeth - 1) + zigzag(rounds) * teeth * metrics,
        SAMPLES: b"".join([
            uints(1, 1), string(b"1"), uints(0, 0, 0),
            uints(1, 0, 0, 0, samples, 1), uint(1) * (samples - 1),
            first_round, later_round * (rounds - 1),
            uints(samples - 1, 0) * 2,
            (uint(0) + zigzag(1) + bytes(samples - 1)) * metrics,
            uint(0)])})
