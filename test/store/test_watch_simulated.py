"""A few services of the benchmark's simulation, made from the demo's profiles."""

import pytest

import watching
from fleet import Fleet
from paths import ROOT
from store_data import store

__all__ = ["store"]


@pytest.fixture(scope="module")
def captures():
    return [watching.of_fleet(Fleet(ROOT / "examples", growing=False))]


# Service 1 is left out.  Its step is within the noise of replacing all its hosts.
@pytest.mark.parametrize("number, hours", [(0, 6), (3, 6), (4, 6), (8, 7 * 24), (9, 7 * 24)],
                         ids=["step 1", "step 2", "step 3", "creep", "leak"])
def test_the_planted_regression_is_the_only_finding(store, captures, number, hours):
    service = watching.make_service(captures, 1, number)
    watching.load(store, "prod", "shop", service)
    outcome = watching.judge(service, watching.replay(store, "prod", "shop", service))
    assert (outcome.misnamed, outcome.unfounded) == (0, 0)
    assert outcome.wait is not None and outcome.wait <= hours
