"""Reading perf and pprof files, beside the tools that their users have."""

import re
from collections import Counter
from itertools import cycle, islice

from go_pprof import pprof_top
from measure import MB, best, children_cpu
from report import check_same, size
from synthetic import Recording
from throwaway import ROOT, run
from workbench import READ_FILE, Top, Workbench

PERF_BYTES = 50 * MB
PERF_STACKS = 75_000  # about as many bytes
PPROF_FILES = 300


def comparable(folded: str) -> Counter[tuple[str, ...]]:
    """Weights by stack, without the details of names that stackcollapse-perf.pl changes.

    It drops arguments and quotes, splits at "->", names an unknown symbol after its
    library, in brackets, and takes the 2 of a thread "worker 2" for the process id.
    """
    weights: Counter[tuple[str, ...]] = Counter()
    for line in folded.splitlines():
        stack, weight = line.rsplit(" ", 1)
        stack = re.sub(r"""_\[i\]|["']|\([^;]*?(?=;|->|$)""", "", stack).replace(" ", "_")
        stack = re.sub(r"^([^;]*?)_\d[^;]*", r"\1", stack)
        names = ("[]" if name[0] == "[" else name for name in re.split(";|->", stack) if name)
        weights[tuple(names)] += int(weight)
    return weights


def fold(bench: Workbench, text: bytes, what: str) -> None:
    """Both turn the file into sorted folded stacks, with the thread's name at the root."""
    file = bench.file("perf.txt", text)
    ours = bench.db.time(
        f"SELECT profile_to_folded(profile_tag_root({READ_FILE.format(file)}, 'thread'))"
    )
    theirs = best(lambda: run("perl", bench.options.stackcollapse, file), children_cpu, 2)
    check_same("stackcollapse-perf.pl", comparable(ours.answer[0][0]), comparable(theirs.answer))
    bench.report.versus(
        f"Folding {size(len(text))} of `perf script`, {what}", "`stackcollapse-perf.pl`",
        ours.seconds, theirs.seconds, 10,
    )


def perf(bench: Workbench) -> None:
    if not bench.options.stackcollapse:
        bench.report.note("Skipped stackcollapse-perf.pl: give its path with --stackcollapse.")
        return
    if bench.options.perf:
        text = bench.options.perf.read_bytes().rstrip() + b"\n\n"
        copies = int(PERF_BYTES // len(text)) + 1
        fold(bench, text * copies, f"{copies} copies of a real file" if copies > 1 else "real")
    fold(bench, Recording(PERF_STACKS).perf().encode(), "made up, no stack repeats")


def pprof(bench: Workbench) -> None:
    """Both read, merge and list the same files.  Times are per file."""
    real = sorted(bench.options.fleet.glob("go/*.pb.gz"))
    real = real or sorted(ROOT.glob("test/fixtures/pprof/cpu-*.pb.gz"))
    # Many reads, to spread the start of Go's program.  Neither side has a cache of files.
    files = [
        bench.file(f"go-{number}.pb.gz", path.read_bytes())
        for number, path in enumerate(islice(cycle(real), PPROF_FILES))
    ]
    ours = bench.db.time(
        """SELECT name, self, total
           FROM profile_top((SELECT profile_merge(profile_parse(pg_read_binary_file(file)))
                             FROM unnest(%s::text[]) AS file), 'samples', 'name')""",
        [str(file) for file in files],
    )
    theirs = pprof_top(files, "functions")
    top: Top = {name: (self, total) for name, self, total in ours.answer}
    check_same("pprof", top, theirs.answer)
    bench.report.versus(
        f"Reading Go's pprof files ({len(real)} different)", "`go tool pprof -top`",
        ours.seconds / len(files), theirs.seconds / len(files), 1,
    )
