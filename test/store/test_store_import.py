"""The manual's statements move the tables of version 1.0's examples into a store."""

import re

from demo_data import load_profiles
from history import source_of
from paths import ROOT
from store_data import maintain, store

__all__ = ["store"]


def import_statements():
    page = (ROOT / "docs/guide/upgrading.md").read_text()
    return re.findall(r"(?s)```text\n(.*?)```", page[page.index("## Importing into a store"):])


def test_import_from_the_old_dashboard(store):
    store.execute((source_of("1.0") / "examples/dashboard/schema.sql").read_text())
    load_profiles(store)
    store.execute("""INSERT INTO profiles (tags, p) SELECT NULL, p FROM source WHERE id = 1;
                     INSERT INTO profiles (tags, p)
                     VALUES ('{"release": "a"}', profile_parse('f 1')), (NULL, NULL)""")
    store.execute(import_statements()[0])
    assert store.rows("SELECT at, tags ->> 'release' AS release, p FROM prod.profiles ORDER BY id"
                      ) == store.rows("SELECT recorded_at, release, p FROM recordings ORDER BY id")


def test_import_from_the_old_retention_example(store):
    for script in ("schema", "maintenance"):
        store.execute((source_of("1.0") / f"examples/retention/{script}.sql").read_text())
    store.execute("""INSERT INTO history.raw (at, service, release, host, p)
                     SELECT now() - age * interval '1 day', 'shop', '1', 'a',
                            profile_agg('{f}', age)
                     FROM unnest('{1, 20, 300}'::int[]) AS age GROUP BY age""")
    store.execute("CALL history.maintain(keep_coarse => 2)")
    assert store.rows("""SELECT (SELECT count(*) FROM history.raw) AS raw, count(*)
                         FROM history.hourly""") == [(1, 2)]
    store.execute(import_statements()[1])
    maintain(store)
    assert store.value("SELECT profile_total(prod.merged('shop', 'cpu'))") == 321
