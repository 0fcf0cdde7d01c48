"""The soak at full length, as a part of the benchmark."""

from contextlib import closing
from statistics import median

from measure import MB
from report import duration, size, times
from soak.days import MAX_GROWTH, Fault, Plan, Run, Soak
from soak.ledger import Retention
from soak.processes import Site
from throwaway import Server
from workbench import Workbench

PLAN = Plan(
    services=200, days=30, keep=Retention(late=2, raw=7, hourly=10, daily=14),
    faults={
        4: Fault.SERVER_KILLED, 5: Fault.POSTGRES_KILLED, 6: Fault.MAINTENANCE_KILLED,
        9: Fault.STALL, 18: Fault.SERVER_KILLED, 19: Fault.SERVER_KILLED,
        22: Fault.POSTGRES_KILLED, 23: Fault.MAINTENANCE_KILLED,
    },
    reader_days=range(8, 11),
)

# Several agents give up after so many seconds.
AGENTS_PATIENCE = 10

# Time and memory vary from run to run, so the median of so many days stands for each end.
DAYS_COMPARED = 3
MAX_TIME_GROWTH = 2
MAX_MEMORY_GROWTH = 10 * MB


def report_run(bench: Workbench, done: Soak, run: Run) -> None:
    first, last = done.first_and_last_day(run)
    ends = slice(first, first + DAYS_COMPARED), slice(last + 1 - DAYS_COMPARED, last + 1)
    kept, buffers, seconds, memory = (
        [median(values[days]) for days in ends]
        for values in (done.kept, *zip(*done.costs[run])))
    met = (buffers[1] <= MAX_GROWTH * buffers[0] and seconds[1] <= MAX_TIME_GROWTH * seconds[0]
           and memory[1] <= memory[0] + MAX_MEMORY_GROWTH)
    bench.report.row({
        "A run that": run.value, "Kept grows": times(kept[1] / kept[0]),
        "Buffers": f"{buffers[0]:,}, {buffers[1]:,}", "Time": ", ".join(map(duration, seconds)),
        "Memory": ", ".join(map(size, memory)),
        "Result": bench.report.verdict(f"maintenance that {run.value}", met),
    })


def soak(bench: Workbench) -> None:
    with Server(bench.server.bindir) as postgres, closing(Site(postgres)) as site:
        done = Soak(PLAN, site)
        done.run()
        for run in Run:
            report_run(bench, done, run)
        slowest = site.slowest_answer
        bench.report.limit("The longest that an agent waited", duration(slowest),
                           duration(AGENTS_PATIENCE), slowest < AGENTS_PATIENCE)
        bench.report.note(
            f"{len(done.ledger.arrivals):,} profiles were acknowledged and stored once, "
            f"{done.spooled:,} or more through the spool. Of the invalid ones, {done.refused} were "
            f"refused and {done.rejected} set aside. {done.ledger.answers:,} answers equal the "
            "reference.")
