"""No value depends on hidden state, so both kinds of replication need no code of ours."""

import contextlib

import shared_data
from database import connect
from demo_data import load_profiles
from paths import FIXTURES
from waiting import eventually

CONTENT = "SELECT release, md5(p::text) FROM {} ORDER BY 1, 2"


def load_varied_profiles(db):
    """Timelines, merges, pprof and NULL; some stored in their row and some out of line."""
    load_profiles(db)
    db.execute(
        """DELETE FROM source WHERE id NOT BETWEEN 27 AND 34;
           INSERT INTO source (release, p)
           SELECT 'merged', profile_merge(p) FROM source UNION ALL
           SELECT 'packed', profile_concat(p) FROM source UNION ALL
           VALUES ('small', profile_parse('main;naïve \\ "名" 3')), ('none', NULL)"""
    )
    heap = (FIXTURES / "pprof" / "heap.pb.gz").read_bytes()
    db.execute("INSERT INTO source (release, p) VALUES ('heap', profile_parse(%s))", [heap])


def test_a_streaming_replica_answers_the_same_queries(new_server):
    primary, replica = new_server(), new_server(create=False)
    queries = [
        CONTENT.format("profiles"),
        "SELECT * FROM flamegraph((SELECT profile_merge(p) FROM profiles))",
        "SELECT unnest(profile_regressions(p, release = '1.1', 'samples')) FROM profiles",
        "SELECT flamegraph_svg(p, layout => 'call_order') FROM profiles WHERE release = 'packed'",
        "SELECT release FROM profiles WHERE p @> 'score_fraud_signals' ORDER BY 1",
    ]
    with connect(primary.dsn) as writer:
        load_varied_profiles(writer)
        writer.execute(
            """CREATE TABLE profiles AS SELECT release, p FROM source WHERE release = '1.0';
               CREATE INDEX names ON profiles USING gin (p)"""
        )
        replica.run(
            "pg_basebackup", "--pgdata", replica.data, "--dbname", primary.dsn,
            "--write-recovery-conf", "--checkpoint=fast", "--no-sync",
        )
        replica.start()
        writer.execute("INSERT INTO profiles SELECT release, p FROM source WHERE release <> '1.0'")
        written = writer.value("SELECT pg_current_wal_lsn()::text")
        with connect(replica.dsn, options="-c enable_seqscan=off -c jit=off") as reader:
            eventually(lambda: reader.value("SELECT pg_last_wal_replay_lsn() >= %s", written))
            for query in queries:
                assert reader.rows(query) == writer.rows(query) != []
            assert "Index Scan on names" in str(reader.rows(f"EXPLAIN {queries[-1]}"))


def subscribe(cleanup, publisher, subscribers, schema):
    """Returns when the first copy is over: only then do changes travel in the mode asked for."""
    for binary, subscriber in subscribers.items():
        subscriber.execute(schema)
        subscriber.execute(
            f"""CREATE SUBSCRIPTION binary_{binary} CONNECTION '{publisher.dsn}'
                PUBLICATION everything WITH (binary = {binary})"""
        )
        cleanup.callback(subscriber.execute, f"DROP SUBSCRIPTION binary_{binary}")
    copied = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
    eventually(lambda: all(each.value(copied) for each in subscribers.values()))


def test_logical_replication_in_text_and_binary(new_server, new_database):
    """With REPLICA IDENTITY FULL, the subscriber finds the row to change by profile's =."""
    publisher = new_server({"wal_level": "logical"})
    subscribers = {binary: new_database() for binary in (False, True)}
    tables = ("keyed", "keyless")
    schema = """CREATE TABLE keyed (id serial PRIMARY KEY, release text, p profile);
                CREATE TABLE keyless (release text, p profile);
                ALTER TABLE keyless REPLICA IDENTITY FULL"""
    changes = [
        "INSERT INTO {} (release, p) SELECT release, p FROM source",
        # The profile is unchanged, so one that is stored out of line is not sent.
        "UPDATE {} SET release = 'renamed' WHERE release IN ('1.0', 'small', 'none')",
        "UPDATE {} SET p = profile_add(p, p) WHERE release IN ('merged', 'heap')",
        # Rows of one release differ in their profile alone.
        "DELETE FROM {} WHERE p = (SELECT p FROM source WHERE id = 33)",
        "DELETE FROM {0} WHERE ctid = (SELECT max(ctid) FROM {0} WHERE release = '1.1')",
    ]

    def in_step():
        return all(
            subscriber.rows(query) == db.rows(query)
            for query in map(CONTENT.format, tables)
            for subscriber in subscribers.values()
        )

    with connect(publisher.dsn) as db, contextlib.ExitStack() as cleanup:
        load_varied_profiles(db)
        db.execute(f"{schema}; CREATE PUBLICATION everything FOR TABLE keyed, keyless")
        for table in tables:
            db.execute(changes[0].format(table))
        subscribe(cleanup, publisher, subscribers, schema)
        eventually(in_step)
        for change in changes:
            for table in tables:
                assert db.execute(change.format(table)).rowcount > 0
            eventually(in_step)


def test_logical_replication_of_shared_symbols(new_server, new_database):
    """The rows arrive plain, and then their compaction does."""
    publisher = new_server({"wal_level": "logical"})
    subscribers = {binary: new_database() for binary in (False, True)}
    expanded = "SELECT id, profile_send(p) FROM expanded ORDER BY id"
    with connect(publisher.dsn) as db, contextlib.ExitStack() as cleanup:
        db.execute(f"{shared_data.SCHEMA}; CREATE PUBLICATION everything FOR ALL TABLES")
        shared_data.add(db, shared_data.SMALL + shared_data.ODD)
        subscribe(cleanup, publisher, subscribers, shared_data.SCHEMA)
        shared_data.compact(db)
        originals = db.rows(expanded.replace("expanded", "plain"))
        eventually(lambda: all(each.rows(expanded) == originals for each in subscribers.values()))
