"""The labels of samples: profile_labels, and merged with labels."""

import json
import random

import psycopg
import pytest

from pprof_files import Pprof


@pytest.fixture
def db(new_database):
    """A profile in each of the last 96 hours.  The newest stay fresh, and one has only stacks."""
    db, pick = new_database(), random.Random(0)
    db.execute("SELECT profile_create_store('prod')")
    for age in range(96, 0, -1):
        written = Pprof("cpu/nanoseconds", "samples/count").named("main", "a", "b")
        for _ in range(6):
            labels = [("route", pick.choice("xy")), ("tenant", pick.randint(1, 2))]
            written.sample([pick.randint(2, 3), 1], [pick.randint(1, 999), pick.randint(1, 9)],
                           *labels[:pick.randint(0, 2)])
        db.execute(
            f"""INSERT INTO prod.profiles (service, kind, at, tags, p)
                SELECT 'shop', 'cpu', now() - %s * interval '1 hour', %s,
                       {'profile_merge(p)' if age == 9 else 'p'}
                FROM profile_parse(%s::bytea) AS p""",
            (age, json.dumps({"host": age % 2}), bytes(written)))
        if age == 5:
            db.execute("CALL profile_maintain('prod')")
    return db


def test_the_sets_of_labels_add_up_as_the_samples_do(db):
    assert db.rows("""SELECT labels, sum(weight) FROM prod.profiles, profile_labels(p, 'cpu')
                      GROUP BY 1 ORDER BY 1""") == db.rows(
        """SELECT coalesce(labels, '{}') AS labels, sum(coalesce(weight, profile_total(p, 'cpu')))
           FROM prod.profiles LEFT JOIN profile_samples(p, 'cpu') ON true GROUP BY 1 ORDER BY 1""")


@pytest.mark.parametrize("labels", ['{"route": "x"}', '{"route": "y", "tenant": 2}', '{"no": 1}'])
@pytest.mark.parametrize("tags", ["{}", '{"host": 1}'])
def test_merged_has_the_samples_with_the_labels(db, labels, tags):
    merged = "prod.merged('shop', 'cpu', tags => %s, labels => %s)"
    assert db.rows(f"SELECT * FROM profile_stacks({merged}, 'cpu') ORDER BY 1", tags, labels) == (
        db.rows("""SELECT stack, sum(weight)::bigint FROM prod.profiles, profile_samples(p, 'cpu')
                   WHERE tags @> %s AND labels @> %s GROUP BY 1 ORDER BY 1""", tags, labels))
    assert db.value(f"SELECT (profile_info({merged})).profiles", tags, labels) == (
        96 if tags == "{}" else 48)


def test_a_range_whose_rows_have_expired_is_refused(db):
    db.execute("UPDATE prod.settings SET keep_late = '0', keep_raw = '2 days'")
    db.execute("CALL profile_maintain('prod')")
    merged = "SELECT (profile_info(prod.merged('shop', 'cpu', {}, labels => %s))).profiles"
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="have no labels"):
        db.value(merged.format("NULL"), '{"route": "x"}')
    assert db.value(merged.format("tstzrange(now() - '30.5 h'::interval, NULL)"),
                    '{"route": "x"}') == 30
    assert db.value(merged.format("NULL"), "{}") == 96
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="labels must be a JSON object"):
        db.value(merged.format("NULL"), "[]")
