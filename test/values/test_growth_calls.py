"""The benchmark's check for leaks can call every function.  It is too slow to run here."""

import growth
from fleet import Fleet
from measure import Backend
from throwaway import ROOT


def test_every_function_has_arguments_that_it_accepts(new_database):
    with Backend(new_database(extension=True).info.dsn) as backend:
        growth.create_small(backend, Fleet(ROOT / "examples", growing=False).sources)
        queries = dict(growth.queries(backend))
        assert growth.CONCAT in queries
        for call, query in queries.items():
            assert backend.run(query.format(rows="(TABLE small LIMIT 4) AS rows")), call
