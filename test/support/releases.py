"""Scrapes of a Go service in four releases, from fixtures/releases.tar.xz.

Each release has 24 CPU profiles of 8 seconds, under one load.  By `go tool pprof`:

base     14.52 s of CPU, 0.47 s of it in main.validate
callee   16.69 s and 2.90 s: main.validate compiles a regular expression in its loop
uniform  18.84 s and 0.46 s: every request does 30% more work
moved    14.74 s and 0.45 s: base, built in another directory
heap     five scrapes of base's heap; alloc_space goes from 102,612,520 to 429,473,098
"""

import tarfile

from paths import FIXTURES


def load_releases(db):
    """Make the temporary table `scrapes`, with ids in the order of time within a release."""
    db.execute("CREATE TEMP TABLE scrapes (id serial, release text, p profile)")
    with tarfile.open(FIXTURES / "releases.tar.xz") as archive:
        db.cursor().executemany(
            "INSERT INTO scrapes (release, p) VALUES (%s, profile_parse(%s::bytea))",
            [(file.name.split("/")[0], archive.extractfile(file).read()) for file in archive],
        )


def unpack_releases(directory):
    """Make a folder of pprof files there for each release."""
    with tarfile.open(FIXTURES / "releases.tar.xz") as archive:
        archive.extractall(directory)
