"""Damaging stored values, and seeing what each function makes of them."""

from every_function import CALLS, digest_query


def refused(error):
    """Bad data, a bad option, a newer version or a limit; nothing internal."""
    return (error.sqlstate or "lost")[:2] in ("22", "0A", "54")


def mutate(data, rng):
    data = bytearray(data)
    at = rng.randrange(len(data))
    byte = rng.choice([0, 1, 2, 0x7F, 0x80, 0xFF, *b'"\\{$', data[at] ^ 1 << rng.randrange(8)])
    data[at : at + 1] = rng.choice([
        [byte], [byte], [data[at] + 1 & 0xFF], [data[at] - 1 & 0xFF], [], [byte, data[at]],
        b"\xff" * 8 + b"\x7f"])
    return bytes(data)


def successes(db, table):
    """For each call, how many rows it worked on.  It may only refuse the others."""
    for call in CALLS:
        db.execute(f"""
            CREATE OR REPLACE FUNCTION pg_temp.works(p profile) RETURNS boolean AS $$ BEGIN
              PERFORM FROM ({digest_query(call, "(SELECT) AS one")}) AS digest WHERE sum <> 0;
              RETURN true;
            EXCEPTION WHEN data_exception OR feature_not_supported THEN RETURN false;
            END $$ LANGUAGE plpgsql""")
        yield db.value(f"SELECT count(*) FROM {table} WHERE pg_temp.works(p)")
