"""A short form of the soak in bench/soak/, and that it notices planted faults."""

import contextlib
import dataclasses

import pytest

from soak.days import MAX_GROWTH, Fault, Plan, Run, Soak
from soak.ledger import Retention
from soak.processes import Site
from throwaway import Failure

PLAN = Plan(
    services=12, days=8, keep=Retention(late=1, raw=2, hourly=3, daily=4),
    faults={2: Fault.POSTGRES_KILLED, 3: Fault.SERVER_KILLED, 4: Fault.MAINTENANCE_KILLED,
            5: Fault.STALL},
    reader_days=range(3, 4))

# An idle run follows VACUUM ANALYZE, so kills and races do not change its count, which is 53.
# Searching all symbols adds about 40, but too few of them are kept here for that to show as growth.
MAX_IDLE_BUFFERS = 65

DAMAGE = {
    "is missing": "DELETE FROM prod.profiles WHERE id = (SELECT min(id) FROM prod.profiles)",
    "is stored twice": "INSERT INTO prod.profiles SELECT * FROM prod.profiles LIMIT 1",
    "the profiles acknowledged": "UPDATE prod.sums SET profiles = profiles + 1",
    "the merge of service-0": """UPDATE prod.sums SET thin = NULL, symbols_id = NULL,
                                     p = prod.merged('service-1', 'cpu')
                                 WHERE service = 'service-0' """,
}


@pytest.fixture
def site(new_server):
    with contextlib.closing(Site(new_server(create=False))) as site:
        yield site


def buffers_grow(soak):
    """The runs of maintenance that read more at the end than at the start."""
    return [run for run in Run for first, last in [soak.first_and_last_day(run)]
            if soak.costs[run][last].buffers > MAX_GROWTH * soak.costs[run][first].buffers]


def test_soak(site):
    soak = Soak(PLAN, site)
    soak.run()
    assert len(soak.ledger.arrivals) + soak.refused + soak.rejected == 12 * 8 * 4
    assert soak.refused > 0 and buffers_grow(soak) == []
    assert soak.costs[Run.IDLE][-1].buffers <= MAX_IDLE_BUFFERS


def test_planted_faults_are_noticed(site):
    soak = Soak(dataclasses.replace(PLAN, days=1), site)
    soak.run()
    for message, damage in DAMAGE.items():
        with site.db.connection.transaction(force_rollback=True):
            site.db.run(damage)
            with pytest.raises(Failure, match=message):
                soak.check_everything()
