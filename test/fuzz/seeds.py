"""Usage: seeds.py DIRECTORY DICTIONARY

Gathers the fuzzer's first inputs from the tests, and the readers' keywords for its dictionary.
Every target starts from all of them, and keeps those that take it somewhere.
"""

import gzip
import hashlib
import re
import sys
from pathlib import Path

import debug_files
import jfr_files
import otlp_files
import pprof_files

ROOT = Path(__file__).resolve().parents[2]
SQL_LITERAL = re.compile(rb"--.*?\n|'((?:[^']|'')*)'|\$\$(.*?)\$\$", re.DOTALL)
KEYWORD = re.compile(r'"([\w$.()]{2,40})"')


def seeds():
    for path in filter(Path.is_file, (ROOT / "test" / "fixtures").glob("*/*")):
        data = path.read_bytes()
        yield gzip.decompress(data) if path.suffix == ".gz" else data
    for path in (ROOT / "sql").glob("*.sql"):
        for quoted, dollar_quoted in SQL_LITERAL.findall(path.read_bytes()):
            if len(quoted or dollar_quoted) > 16:
                yield quoted.replace(b"''", b"'") or dollar_quoted
    for path in (ROOT / "test" / "fixtures" / "format1").glob("*.json"):
        document = path.read_bytes().strip()
        yield b'{}\n{"type":"profile","length":%d}\n%s\n' % (len(document), document)
        yield document + b"\n" + document
        yield b'{}\n{"type":"event"}\n{}' + b'\n{"type":"profile_chunk"}\n%s' % document * 2
    yield bytes(jfr_files.everything())
    yield bytes(jfr_files.everything()) + bytes(jfr_files.everything(first_id=200))
    yield debug_files.native_file(["ab"], [
        (61, [("main", "a.c", 3)]), (122, [("main", "a.c", 4), ("f", "b.h", 9)]), (183, []),
        (244, [("g", None, 0)]), (305, [])], per_block=2)
    yield bytes(otlp_files.everything())
    yield bytes(pprof_files.everything())
    yield gzip.compress(bytes(pprof_files.everything()), mtime=0)
    yield "main;größe𝑥 2\r\nmain 1.5\r\n".encode("utf-16")


def keywords():
    sources = [*ROOT.glob("src/formats/**/*.[ch]"), *ROOT.glob("src/model/*.[ch]")]
    words = {word for path in sources for word in KEYWORD.findall(path.read_text())}
    return sorted(words | {str(2**bits - less) for bits in (31, 32, 62, 63, 64) for less in (0, 1)})


if __name__ == "__main__":
    directory, dictionary = map(Path, sys.argv[1:])
    for seed in seeds():
        (directory / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    dictionary.write_text("".join(f'"{word}"\n' for word in keywords()))
