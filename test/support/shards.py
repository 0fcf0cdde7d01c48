"""Coordinators, set up as docs/guide/sharding.md says."""

import re

from psycopg import sql

from paths import ROOT

GUIDE = (ROOT / "docs/guide/sharding.md").read_text()


def add_server(db, name, host, port, dbname, password=""):
    """With the guide's options."""
    db.execute(sql.SQL(f"""
        CREATE EXTENSION IF NOT EXISTS postgres_fdw;
        CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host {{}}, port {{}}, dbname {{}}, {re.search("extensions .*'", GUIDE)[0]});
        CREATE USER MAPPING FOR CURRENT_USER SERVER {name} OPTIONS (user {{}}, password {{}})
    """).format(host, str(port), dbname, db.info.user, password))


def create_coordinator(db, count=2):
    """Named prod.  It returns its shards, which are stores that it reaches in the same database."""
    db.execute("CREATE EXTENSION IF NOT EXISTS profile; SELECT profile_create_coordinator('prod')")
    shards = [f"shard{number}" for number in range(count)]
    for number, shard in enumerate(shards):
        add_server(db, shard, db.info.host, db.info.port, db.info.dbname)
        db.execute(f"SELECT profile_create_store('{shard}')")
        db.execute(f"SELECT profile_make_shard('{shard}', {number})")
        db.execute(f"SELECT profile_add_shard('prod', {number}, '{shard}', '{shard}')")
    return shards
