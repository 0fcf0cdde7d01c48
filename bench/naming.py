"""Naming the frames of stripped programs, beside addr2line.

Our time is that of one `pgprofile upload`, and of writing each row again, named.
addr2line is run once too, and is given the distinct addresses of each profile in turn.
"""

import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import mean

from measure import Timed, children_cpu, in_turns, timed
from released import AS_FAST
from report import check, duration, size
from serving import database_seconds
from store import fill
from throwaway import run
from workbench import Workbench

ROUNDS = 3
LEAST = 2

# The time of backends that have ended is known to 10 ms, so an upload's is a mean.
UPLOADS = 5

# An hour of one process.  A profile has this many stacks, each of this many frames.
PROFILES = 360
STACKS = 200
DEPTH = 12
ADDRESSES = 20_000

Stack = Sequence[int]


def build_id(path: Path) -> str:
    return str(re.findall(r"Build ID: (\w+)", run("readelf", "-n", path))[0])


def debians(bench: Workbench, name: str) -> Path:
    """The largest debug file of a package.  Installing it might upgrade the program."""
    directory = bench.path(name)
    directory.mkdir()
    run("apt-get", "download", "-qq", name + "-dbg", cwd=directory)
    run("dpkg-deb", "--extract", *directory.glob("*.deb"), directory)
    return max(directory.glob("usr/lib/debug/.build-id/*/*"), key=lambda path: path.stat().st_size)


def an_hour(path: Path) -> list[list[Stack]]:
    """Stacks from a random call tree of the code, of which a few are hot, as Zipf's law has it."""
    functions = re.findall(r"(?m)^(\w+) (\w+) [tTW] ", run("nm", "--print-size", path))
    code = [int(start, 16) + n for start, length in functions for n in range(int(length, 16))]
    rng = random.Random(1)
    addresses = rng.sample(code, ADDRESSES)
    tree: list[Stack] = [addresses[:DEPTH]]
    while len(tree) < ADDRESSES:
        kept = rng.randrange(DEPTH // 2, DEPTH)
        tree.append([*rng.choice(tree)[:kept], *rng.choices(addresses, k=DEPTH - kept)])
    weights = list(accumulate(1 / rank for rank in range(1, len(tree) + 1)))
    return [rng.choices(tree, cum_weights=weights, k=STACKS) for _ in range(PROFILES)]


def distinct(stacks: Sequence[Stack]) -> list[int]:
    return sorted({address for stack in stacks for address in stack})


def document(stacks: Sequence[Stack], build: str) -> str:
    numbers = {address: n for n, address in enumerate(distinct(stacks))}
    return json.dumps({"profile": {
        "frames": [{"function": hex(address), "filename": f"linked:{build}"}
                   for address in numbers],
        "stacks": [[numbers[address] for address in reversed(stack)] for stack in stacks],
        "samples": [{"stack_id": n, "thread_id": 1, "elapsed_since_start_ns": n}
                    for n in range(len(stacks))],
    }})


def upload(bench: Workbench, path: Path, store: str = "files", runs: int = UPLOADS) -> Timed[str]:
    start = children_cpu() + database_seconds(bench)
    for _ in range(runs):
        bench.db.run(f"TRUNCATE {store}.debug_files")
        run("pgprofile", "upload", "--quiet", f"--store={store}", path, env=bench.server.env)
    return Timed((children_cpu() + database_seconds(bench) - start) / runs, "")


def name_rows(bench: Workbench) -> Timed[str]:
    bench.db.run("DROP TABLE IF EXISTS named")
    query = """CREATE TABLE named AS
               SELECT profile_symbolize(unnamed.p, file) AS p FROM unnamed, files.debug_files"""
    return Timed(bench.db.time(query, runs=1).seconds, "")


def innermost_lines(output: str) -> Counter[int]:
    """By address, or 0 if there is none."""
    found = re.findall(r"(?m)^(0x\w+)\n.*\n.*:(\d+)", output)
    return Counter({int(address, 16): int(line) for address, line in found})


def check_lines(bench: Workbench, path: Path, output: str, leaves: Sequence[int]) -> None:
    """The samples of each innermost line.  The tests compare every frame.

    GNU's and LLVM's addr2line differ on a few thunks of C++, and either answer is taken for those.
    """
    gnu = innermost_lines(output)
    llvm = innermost_lines(run("llvm-addr2line", "-a", "-f", "-i", "-e", path,
                               input="".join(f"{address:x}\n" for address in set(leaves))))
    least = Counter(gnu[address] for address in leaves if gnu[address] == llvm[address])
    most = Counter(line for address in leaves for line in {gnu[address], llvm[address]})
    ours = Counter({line: samples for line, samples in bench.db.run("""
        SELECT coalesce(line, 0), sum(self)::int
        FROM profile_top((SELECT profile_merge(p) FROM named), 'samples', group_by => 'line')
        GROUP BY 1""")})
    check("the lines with too few or too many samples", (least - ours) + (ours - most), Counter())


def compare(bench: Workbench, work: str, path: Path, profiles: Sequence[Sequence[Stack]]) -> float:
    """The table `unnamed` has these profiles.  Returns the time of addr2line."""
    addresses = "".join(f"{address:x}\n" for stacks in profiles for address in distinct(stacks))
    times = in_turns({
        "addr2line": lambda: timed(
            lambda: run("addr2line", "-a", "-f", "-i", "-C", "-e", path, input=addresses),
            children_cpu),
        "upload": lambda: upload(bench, path),
        "naming": lambda: name_rows(bench),
    }, ROUNDS)
    check_lines(bench, path, times["addr2line"].answer,
                [stack[-1] for stacks in profiles for stack in stacks])
    bench.report.versus(
        f"{work}: {len(addresses.split()):,} addresses; the upload is "
        f"{duration(times['upload'].seconds)}", "`addr2line`",
        times["upload"].seconds + times["naming"].seconds, times["addr2line"].seconds, LEAST)
    return times["addr2line"].seconds


def insert_rows(bench: Workbench, store: str) -> Timed[str]:
    query = f"INSERT INTO {store}.profiles (service, kind, p) SELECT 'shop', 'cpu', p FROM unnamed"
    with bench.db.connection.transaction(force_rollback=True):
        return Timed(bench.db.time(query, runs=1).seconds, "")


def insert_singly(bench: Workbench, store: str) -> Timed[str]:
    """As pgprofile serve does, if each request has one profile."""
    query = f"""INSERT INTO {store}.profiles (service, kind, p)
                SELECT 'shop', 'cpu', p FROM unnamed WHERE id = %s"""
    start = bench.db.cpu()
    for row in range(PROFILES):
        bench.db.run(query, row)
    return Timed(bench.db.cpu() - start, "")


def upload_to_kept_rows(bench: Workbench, path: Path) -> float:
    """There, an upload also gives the rows new symbols, and makes their rollups anew."""
    bench.db.run("DROP SCHEMA IF EXISTS kept CASCADE")
    fill(bench, "kept", "SELECT now(), '{}'::jsonb, p FROM unnamed")
    return upload(bench, path, "kept", runs=1).seconds


def in_a_store(bench: Workbench, work: str, path: Path, addr2line: float) -> None:
    seconds = mean(upload_to_kept_rows(bench, path) for _ in range(ROUNDS))
    check("the rows that the store has named otherwise", bench.db.value(
        "SELECT count(*) FROM (SELECT p FROM kept.profiles EXCEPT ALL TABLE named) AS rows"), 0)
    bench.report.versus(f"{work}, kept in a store", "`addr2line`", seconds, addr2line, LEAST)

    # Without that table, the insert trigger does what it did before there were debug files.
    bench.db.run("""SELECT profile_create_store('empty'), profile_create_store('tableless');
                    DROP TABLE tableless.debug_files CASCADE""")
    times = in_turns({store: partial(insert_rows, bench, store)
                      for store in ("empty", "tableless", "kept")}, 3 * ROUNDS)
    for store, case, least in (("empty", "has no debug files", AS_FAST),
                               ("kept", "names them", None)):
        bench.report.versus(f"Inserting them into a store that {case}", "No check",
                            times[store].seconds, times["tableless"].seconds, least)
    bench.report.versus("The same, with a transaction for each", "No check",
                        insert_singly(bench, "kept").seconds,
                        insert_singly(bench, "tableless").seconds)
    bench.db.run("DROP SCHEMA kept, empty, tableless CASCADE")


def against_addr2line(bench: Workbench) -> None:
    bench.db.run("SELECT profile_create_store('files')")
    python = Path("/usr/bin/python3").resolve().name

    for name, path in (("Cupt, C++", debians(bench, "cupt")),
                       ("Python, C", debians(bench, python)),
                       ("`pgprofile`, C", bench.server.bindir / "pgprofile")):
        profiles = an_hour(path)
        work = f"{name} ({size(path.stat().st_size)})"
        build = build_id(path)
        bench.create("unnamed", (document(stacks, build) for stacks in profiles))
        addr2line = compare(bench, f"{work}, {PROFILES} profiles", path, profiles)
        in_a_store(bench, f"{work}, {PROFILES} profiles", path, addr2line)
        bench.db.run("""WITH rows AS (DELETE FROM unnamed RETURNING p)
                        INSERT INTO unnamed SELECT 0, profile_merge(p) FROM rows""")
        merged = [stack for stacks in profiles for stack in stacks]
        compare(bench, f"{work}, their merge", path, [merged])
        bench.db.run("DROP TABLE unnamed")
