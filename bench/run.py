"""Measure the extension beside its alternatives, on a throwaway server.

Prints Markdown tables, and fails if any two answers differ.  docs/reference/benchmarks.md has
the method and the figures.
"""

import argparse
import os
import re
import signal
import sys
import time
from pathlib import Path

import every_call
import explorer
import growth
import long_capture
import memory
import merging
import naming
import reading
import released
import scaling
import serving
import sharing
import soak.figures
import store
import storing
import watching
from throwaway import RELEASES, ROOT, Failure, Server, installation, release_installation
from workbench import SETTINGS, Workbench

CAPTURE_PARTS = {
    "capture": long_capture.against_column_stores,
    "batches": long_capture.in_batches,
    "tenfold": long_capture.at_ten_times,
    "month": long_capture.month,
    "capture-explorer": explorer.on_capture,
    "every-call": every_call.every_call,
    "watch": watching.record,
}
PARTS = {
    **CAPTURE_PARTS,
    "insert": storing.inserts,
    "jsonb": merging.against_jsonb,
    "pprof": merging.against_pprof,
    "tables": merging.against_tables,
    "duckdb": merging.against_duckdb,
    "released": released.against_release,
    "compacting": sharing.compacting,
    "scattered": sharing.many_symbols,
    "parallel": merging.in_parallel,
    "size": storing.sizes,
    "read-perf": reading.perf,
    "read-pprof": reading.pprof,
    "naming": naming.against_addr2line,
    "scaling": scaling.scaling,
    "diff": scaling.large_diff,
    "memory": memory.peaks,
    "growth": growth.growth,
    "store": store.store,
    "explorer": explorer.on_fleet,
    "serve": serving.against_libpq,
    "serve-load": serving.under_load,
    "soak": soak.figures.soak,
    "instructions": scaling.instructions,
}
DEFAULT_PARTS = [name for name in PARTS if name != "instructions"]

CORPUS = ROOT.parent / "shared" / "corpus"
RECORDED = ROOT / "build" / "recorded"
NO_CAPTURE = "name a long capture with --capture, or record one with `make bench-record`"


def in_corpus(name: str) -> Path | None:
    return CORPUS / name if (CORPUS / name).exists() else None


def default_capture() -> Path | None:
    return in_corpus("long") or (RECORDED if RECORDED.exists() else None)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option(
        "parts", nargs="*", metavar="PART",
        help=f"of {', '.join(PARTS)}; default: all but the last, which needs valgrind",
    )
    option(
        "--capture", type=Path, metavar="DIRECTORY", default=default_capture(),
        help="pprof files of one program, or what `make bench-record` writes; default: %(default)s",
    )
    option(
        "--other-capture", type=Path, metavar="DIRECTORY", action="append", default=[],
        help="one more for the part watch; may be repeated",
    )
    option(
        "--watch-seeds", type=int, metavar="SEED", nargs="+", default=[9201, 9202, 9203, 9204],
        help="one for each simulated fleet of the part watch; default: %(default)s",
    )
    option("--rows", type=int, default=100_000, help="of the fleet; default: %(default)s")
    option("--growing", action="store_true", help="give every row stacks that no other has")
    option(
        "--fleet", type=Path, metavar="DIRECTORY", default=in_corpus("fleet") or ROOT / "examples",
        help="Sentry profiles from Python, one a line of *.jsonl.xz; default: %(default)s",
    )
    option(
        "--perf", type=Path, metavar="FILE", default=in_corpus("perf/rust.perf.txt"),
        help="output of perf script, repeated if under 50 MB; default: %(default)s",
    )
    option("--release", choices=list(RELEASES)[1:], help="measure this release, not the checkout")
    option("--stackcollapse", type=Path, metavar="FILE", help="FlameGraph's stackcollapse-perf.pl")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part {unknown.pop()}: choose from {', '.join(PARTS)}")
    if options.rows < 1000:
        parser.error("--rows must be at least 1000")
    if not options.capture and set(options.parts) & set(CAPTURE_PARTS):
        parser.error(NO_CAPTURE)
    return options


def describe(bench: Workbench) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"PostgreSQL {bench.db.value('SHOW server_version').split()[0]}, "
        f"{os.cpu_count()} cores of {models[0] if models else os.uname().machine}, "
        f"load {os.getloadavg()[0]:.1f}."
    )


def describe_fleet(bench: Workbench) -> str:
    return (
        f"{bench.rows:,} rows{' with growing stacks' if bench.options.growing else ''} from the "
        f"{len(bench.fleet.sources)} profiles in {os.path.relpath(bench.options.fleet)}."
    )


def run_parts(bench: Workbench, names: list[str]) -> None:
    for name in names:
        start = time.monotonic()
        PARTS[name](bench)
        bench.report.note(f"The part `{name}` took {time.monotonic() - start:.0f} s.")


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # The server, which is another user's under root, reads the files we write.
    os.umask(0o022)
    pg_config = os.environ.get("PG_CONFIG", "pg_config")
    release = options.release
    with (
        release_installation(pg_config, release) if release else installation(pg_config) as bindir,
        Server(bindir, SETTINGS) as server,
    ):
        server.create()
        bench = Workbench(options, server)
        print(describe(bench))
        chosen = [name for name in PARTS if name in (options.parts or DEFAULT_PARTS)]
        if options.capture:
            run_parts(bench, [name for name in chosen if name in CAPTURE_PARTS])
        elif not options.parts:
            bench.report.note(f"Left out {', '.join(CAPTURE_PARTS)}: {NO_CAPTURE}.")
        if others := [name for name in chosen if name not in CAPTURE_PARTS]:
            bench.report.note(describe_fleet(bench))
            run_parts(bench, others)
        missed = "; ".join(bench.report.missed) or "nothing"
        bench.report.note(f"All answers agree. Missed: {missed}.")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"bench: {error}")
