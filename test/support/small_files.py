"""Small files that expand to large profiles.  Each function's result grows in proportion to n."""

import gzip
import json
import math

from otlp_files import Otlp
from pprof_files import Pprof, field

MB = 1 << 20


def packed(data):
    """A second layer of gzip keeps even a file of many distinct names small."""
    small = gzip.compress(gzip.compress(data, 6), 6)
    assert len(small) < MB
    return small


def sentry(frames, stacks, samples, more=""):
    """The samples are JSON text, since a list of a million would take long to write."""
    return ('{%s"profile":{"frames":%s,"stacks":%s,"samples":[%s]}}' % (
        more, json.dumps(frames), json.dumps(stacks), ",".join(samples))).encode()


def turns(n, stacks=1, threads=1):
    return (f'{{"stack_id":{i % stacks},"thread_id":"{i % threads}",'
            f'"elapsed_since_start_ns":{i * 10**7}}}' for i in range(n))


def samples(n):
    return sentry([{"function": "f"}], [[0]], turns(n))


def threads(n):
    return sentry([{"function": "f"}], [[0]], (
        f'{{"stack_id":0,"thread_id":"{i}","timestamp":1}}' for i in range(n)))


def pprof(names, stacks, metrics=1, labels=()):
    file = Pprof(*(f"m{m}/count" for m in range(metrics))).named(*names)
    for stack in stacks:
        file.sample(stack, [1] * metrics, *labels)
    return file


def repeated(file, times):
    return b"".join(file.fields[:-1]) + file.fields[-1] * times + file.string_table()


def nodes(n):
    return b"".join(b"%d" % i + b";a" * 999 + b" 1\n" for i in range(n // 1000))


def frames(n):
    return b"".join(b";".join(b"%x" % (i + j) for j in range(100)) + b" 1\n"
                    for i in range(0, n, 100))


def stack_frames(n):
    """The stacks share all but their leaves, and so share nothing once they are inverted."""
    return b"".join(b"a;" * 999 + b"%d 1\n" % i for i in range(n // 1000))


def weights(n):
    return repeated(pprof("a", [[1]], 256), n // 256)


def sparse_weights(n):
    """Only the leaves have weight, but every node has room for it."""
    count = n // 256 // 100
    return bytes(pprof(map(str, range(count)), [[1] * 99 + [i + 1] for i in range(count)], 256))


def calls(n):
    return sentry([{"function": "a"}, {"function": "b"}], [[0] * 1000, [1] * 1000],
                  turns(n // 1000, stacks=2))


def node_names(n):
    return bytes(pprof(["a" * 65536], [[1] * (n // 65536)]))


def stack_names(n):
    depth = math.isqrt(n * 2 // 1000)
    return bytes(pprof(["a" * 1000], [[1] * d for d in range(depth)]))


def tagged_weights(n):
    """One stack under many labels, in many metrics."""
    file = pprof("a", [], 100)
    for i in range(n // 100 // 1000):
        file.sample([1] * 1000, [1] * 100, ("k", str(i)))
    return bytes(file)


def sample_frames(n):
    """The frames of the deep stack have numbers of five digits."""
    names = [{"function": f"a{i}"} for i in range(10000)] + [{"function": "z"}]
    return sentry(names, [[10000] * 1000, list(range(10000))],
                  ['{"stack_id":1,"elapsed_since_start_ns":0}', *turns(n // 1000)])


def shared_labels(n):
    f = Otlp()
    return bytes(f.resource({}, f.profile("cpu/count", f.sample(
        ["a"], offsets=range(n // 60000), attributes={"k": "v" * 60000}))))


def values(n):
    return sentry([{"function": "f"}], [[0]], turns(1), '"x":[%s1],' % ('{"a":1},' * (n // 2)))


def string(n):
    return sentry([{"function": "f"}], [[0]], turns(1), '"x":"%s\\n",' % ("x" * n))


def control_characters(n):
    return bytes(pprof("a", [[1]]).add(13, "\1" * n))


def invalid_bytes(n):
    return bytes(pprof("a", [[1]])) + field(6, b"\xff" * n)


def pprof_label(n):
    return bytes(pprof("a", [[1]], labels=[("k", b"\1" * (n - 1) + b"\xff")]))


def otlp_label(n):
    f = Otlp()
    return bytes(f.resource({}, f.profile("cpu/count", f.sample(
        ["a"], [1], attributes={"k": "\1" * n}))))


def otlp_resource(n):
    f = Otlp()
    return bytes(f.resource({"k": "\1" * n}, f.profile("cpu/count", f.sample(["a"], [1]))))
