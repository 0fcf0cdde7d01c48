"""Write the first inputs of target.c to a directory."""

import gzip
import sys
import zlib
from pathlib import Path

from pprof_files import everything, field

TIMES = '"start_timestamp":"2026-09-21T14:13:20.5+02:00","timestamp":1790000002.5'
IDS = '"trace_id":"a","span_id":"b","op":"c"'
ENVELOPE = "\n".join([
    '{"event_id":"e","trace":"\\ud83d\\ude00\\ud83d\\u0000"}',
    '{"type":"profile","length":2}', "{}", '{"type":"profile_chunk"}', "{}",
    '{"type":"transaction"}',
    '{"transaction":"t","release":"r",%s,"contexts":{"profile":{"profiler_id":"p"},'
    '"trace":{%s,"data":{"thread.id":1}}}}' % (TIMES, IDS),
    '{"type":"span"}',
    '{"items":[{"name":"n","is_segment":true,"parent_span_id":"d",%s,%s,'
    '"attributes":{"thread.id":{"value":"1"}}}]}' % (TIMES, IDS),
]).encode()
VERNIER = "\n".join([
    "{}", '{"type":"transaction"}', '{"platform":"ruby",%s}' % TIMES, '{"type":"profile"}',
    '{"platform":"ruby","timestamp":"2026-09-21T14:13:20Z","transaction":{"active_thread_id":"1"},'
    '"profile":{"thread_metadata":{},"samples":[{"thread_id":"1","elapsed_since_start_ns":"5"},'
    '{"thread_id":"1","elapsed_since_start_ns":"90"}]}}',
]).encode()
PPROF = bytes(everything())
PUSH = field(1, b"".join(
    [field(1, field(1, name) + field(2, b"memory"))
     for name in (b"__name__", b"service_name", b"__session_id__", b"a")]
    + [field(2, field(1, gzip.compress(PPROF)) + field(2, b"id"))]))
LABELS = (field(1, field(1, 7) + field(2, field(1, field(1, 1) + field(2, 1))))
          + field(2, field(1, 1) + field(2, b"user")))
CONFIG = b'{"contentions":{"display-name":"block_count"}}'
SPOOLED = (
    b'[{"reading":"labelled","file":[0,4],"earlier":[0,0],"at":7,"tags":{"a":"b"},"labels":{}}]\n'
    b'[{"service":"a","trace_id":"t","span_id":"s","name":"","at":1,"duration":2,"tags":{}}]\n'
    b"file")


def zstd(data):
    return b"\x28\xb5\x2f\xfd\0\x50" + (len(data) << 3 | 1).to_bytes(3, "little") + data


SEEDS = [
    b"s\n\n \n" + ENVELOPE,
    b"s\n\n \n" + VERNIER,
    b"sgzip\n\n \n" + gzip.compress(ENVELOPE),
    b"sbr\n\n \n\x10\0\x10{}\3",
    b"p\n\n \n" + PUSH,
    b'j\n\n \n{"series":[{"labels":[{"name":"a","value":"b"}],"samples":[{"rawProfile":"MgA"}]}]}',
    b"osnappy\n\n \n\2\4\x0a\0",
    b"osnappy\n\n \n\xff\6\0\0sNaPpY\1\4\0\0\xd8\xea\x82\xa2",
    b"odeflate\n\n \n" + zlib.compress(PPROF),
    b"izstd\nshop.cpu{a=b, service_name = c}\nnow-10s lines\n" + zstd(b"a;b\r\nc"),
    b"i\nshop\n20260921 pprof\n" + gzip.compress(gzip.compress(PPROF)),
    b"f\nshop{}\n1790000000000 \n" + b"--next--".join([PPROF, b"", b"", CONFIG]),
    b"f\nshop\n1790000000 jfr\n" + b"--next--".join([b"", b"FLR", LABELS]),
    b"-\n\n \n" + zstd(b"pgprofile spool 1 5\n" + SPOOLED),
    b"-\n\n \n" + zstd(b"pgprofile spool 2 5 " + b"A" * 22 + b"==\n" + SPOOLED),
]

for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], f"seed-{number}").write_bytes(seed)
