"""The benchmark's output: Markdown tables, printed a row at a time, and its checks.

A missed target is reported and the run goes on.  A wrong answer ends it.
"""

from collections.abc import Mapping
from typing import Any

from measure import KB, MB
from throwaway import Failure


def figure(value: float) -> str:
    """Three significant digits, or all those before the point."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{figure(seconds)} s"
    return f"{figure(seconds * 1e3)} ms" if seconds >= 0.01 else f"{figure(seconds * 1e6)} µs"


def size(count: float) -> str:
    unit, name = (1e9, "GB") if count >= 1e9 else (MB, "MB") if count >= MB else (KB, "kB")
    return f"{figure(count / unit)} {name}"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{figure(ratio)}×"


def check(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise Failure(f"{what}: {found} where {expected} was expected")


def check_same(other: str, ours: Mapping[Any, Any], theirs: Mapping[Any, Any]) -> None:
    if not ours:
        raise Failure(f"nothing to compare with {other}")
    for key in ours.keys() | theirs.keys():
        check(f"the extension disagrees with {other} on {key}", ours.get(key), theirs.get(key))


class Report:
    def __init__(self) -> None:
        self.columns: tuple[str, ...] = ()
        self.missed: list[str] = []

    def row(self, cells: Mapping[str, str]) -> None:
        """Print a row, in a new table unless the last row had the same columns."""
        if tuple(cells) != self.columns:
            self.columns = tuple(cells)
            print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")
        print(f"| {' | '.join(cells.values())} |", flush=True)

    def verdict(self, what: str, met: bool) -> str:
        if not met:
            self.missed.append(what)
        return "met" if met else "**missed**"

    def judged(
        self, what: str, ratio: float, least: float | None, aim: float | None = None,
        also: float | None = None,
    ) -> dict[str, str]:
        """The cells of a ratio and its targets.  The least holds for the ratio `also` too."""
        verdicts = []
        if least:
            verdicts.append(self.verdict(what, min(ratio, also or ratio) >= least))
        if aim and ratio >= (least or 0):
            verdicts.append("aim met" if ratio >= aim else "aim missed")
        return {
            "Ratio": times(ratio), "At least": times(least), "Aim": times(aim),
            "Result": ", ".join(verdicts),
        }

    def versus(
        self, work: str, other: str, ours: float, theirs: float,
        least: float | None = None, aim: float | None = None, in_bytes: bool = False,
        in_store: float | None = None,
    ) -> None:
        """Our cost beside another's; least and aim are ratios of theirs to ours.

        in_store is our cost through a store's view, for which the least holds too.
        """
        ratio = theirs / ours
        store_ratio = theirs / in_store if in_store else None
        judged = self.judged(f"{work} against {other}", ratio, least, aim, store_ratio)
        show = size if in_bytes else duration
        self.row({
            "Work": work, "Against": other, "Ours": show(ours), "Theirs": show(theirs),
            "Ratio": times(ratio), "In a store": times(store_ratio), **judged,
        })

    def limit(self, work: str, measured: str, limit: str = "", met: bool = True) -> None:
        result = self.verdict(work, met) if limit else ""
        self.row({"Work": work, "Measured": measured, "Limit": limit, "Result": result})

    def note(self, text: str) -> None:
        self.columns = ()
        print(f"\n{text}", flush=True)
