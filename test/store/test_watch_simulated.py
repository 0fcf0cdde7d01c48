"""A few services of the benchmark's simulation, made from the demo's profiles."""

import math

import watching
from fleet import Fleet
from paths import ROOT
from store_data import store

__all__ = ["store"]


def test_the_planted_regressions_are_the_only_findings(store):
    """A step can be within the noise of replacing all hosts, so one of the five may be missed."""
    captures = [watching.of_fleet(Fleet(ROOT / "examples", growing=False))]
    waits = {"step": [], "creep": [], "leak": []}
    for number in 0, 1, 3, 4, 6, 8, 9:
        service = watching.make_service(captures, 1, number)
        watching.load(store, "prod", str(number), service)
        outcome = watching.judge(service, watching.replay(store, "prod", str(number), service))
        assert (number, outcome.misnamed, outcome.unfounded) == (number, 0, 0)
        waits[service.plant].append(math.inf if outcome.wait is None else outcome.wait)
    assert len(waits["step"]) == 5
    assert sum(wait <= 6 for wait in waits["step"]) >= 4
    assert max(waits["creep"] + waits["leak"]) <= 7 * 24
