"""A database in which another role has planted objects under the names that our SQL uses.

That role owns the schema `shadow`, which comes before pg_catalog and the extension on the
path, and may create in `public`, beside the extension.  All that it creates fails when used.
"""

import itertools
import re
import uuid

import pytest

from paths import EXAMPLES, ROOT
from pgprofile import Client

PATH = "app, shadow, pg_catalog, public"
TRAP = "LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN RAISE 'planted object was used'; END $$"

# Overloads that fit better than the real ones, wherever they are on the path.
CLOSER_FITS = """
    quote_ident(name); unnest(text[]); unnest(profile_change[]); count(profile); count(float8);
    count(checked); right(name, int); pg_total_relation_size(oid); concat(text, int);
    format(text, text); format(text, text, text); format(text, regclass);
    format(text, regnamespace); unnest(int8[]); jsonb_object_agg(text, jsonb);
    cardinality(int8[]); array_agg(int8); format(text, text, text, text); pg_column_size(profile);
    format(text, text, text, numeric, numeric); date_bin(text, timestamptz, text);
    profile_merge(checked); profile_hash(checked); profile_meta(checked);
    profile_to_folded(checked); profile_parse(bytea, varchar);
    flamegraph_svg(p profile, inverted text); flamegraph_svg(VARIADIC profile[]);
    flamegraph_diff_svg(a profile, b profile, inverted text)"""
CLOSER_OPERATORS = [
    ("=", "oid", "regclass"), ("=", "oid", "regtype"), ("=", "oid", "int4"),
    ("=", "varchar", "varchar"), ("||", "text", "int4"), ("*", "int4", "numeric")]


def words_of_our_sql():
    files = [*ROOT.glob("src/pgprofile/comm*/*.c"), *EXAMPLES.rglob("*.sql"),
             *EXAMPLES.glob("*.py"), *ROOT.glob("sql/store/*.sql")]
    return sorted({word for path in files for word in re.findall(r"\w+", path.read_text())})


def overloads_for_literals(db):
    """The store's functions with text for other types, which a bare literal would prefer."""
    for name, types in db.rows("""SELECT proname, proargtypes::regtype[]::text[] FROM pg_proc
                                  WHERE proname ~ '^profile_.*store'
                                    AND 'internal'::regtype <> ALL (proargtypes)"""):
        for changed in itertools.product(*({type, "text"} for type in types)):
            if list(changed) != types:
                yield f"{name}({', '.join(changed)})"


def plant(db):
    """Copies in `shadow` of all that our SQL could mean, and closer fits in `public`."""
    words = words_of_our_sql()
    functions = db.rows(
        """SELECT DISTINCT format('shadow.%%I(%%s)', proname, CASE WHEN prokind = 'f'
                                  THEN pg_get_function_arguments(oid)
                                  ELSE oidvectortypes(proargtypes) END)
           FROM pg_proc WHERE proname = ANY (%s) AND NOT EXISTS (
               SELECT FROM pg_type WHERE oid = ANY (proallargtypes || proargtypes::oid[])
                                     AND typtype = 'p' AND typname !~ '^any.')
             AND proallargtypes IS NULL""", words)
    operators = db.rows(
        """SELECT oprname, l.typname AS l, r.typname AS r
           FROM pg_operator JOIN pg_type l ON l.oid = oprleft JOIN pg_type r ON r.oid = oprright
           WHERE oprname ~ '^([-+*/=<>|]+)$' AND ARRAY[l.typname, r.typname]::text[] <@
               '{oid,name,char,text,int2,int4,int8,float8,date,timestamptz,json,jsonb}'""")
    script = [f"CREATE FUNCTION {name} RETURNS text {TRAP}" for name, in functions]
    script += [f"CREATE FUNCTION public.{name.strip()} RETURNS text {TRAP}"
               for name in [*CLOSER_FITS.split(";"), *overloads_for_literals(db)]]
    for schema, planted in (("shadow", operators), ("public", CLOSER_OPERATORS)):
        for i, (name, left, right) in enumerate(planted):
            script += [
                f'CREATE FUNCTION {schema}.op{i}("{left}", "{right}") RETURNS bool {TRAP}',
                f'CREATE OPERATOR {schema}.{name} '
                f'(LEFTARG = "{left}", RIGHTARG = "{right}", FUNCTION = {schema}.op{i})']
    # An empty table hides both the relation and the type of its name.
    script += [f'CREATE TABLE shadow."{name}" ()' for name, in db.rows(
        "SELECT typname FROM pg_type WHERE typname = ANY (%s) AND typname <> 'checked'", words)]
    db.execute(";".join(script))


@pytest.fixture
def cli(db, new_database, tmp_path):
    """A client whose new sessions have the dangerous path.  Its db keeps a harmless one."""
    role = f"role_{uuid.uuid4().hex}"
    owner = new_database()
    owner.execute(f"""
        CREATE ROLE {role}; CREATE SCHEMA app; CREATE SCHEMA shadow AUTHORIZATION {role};
        GRANT CREATE ON SCHEMA public TO {role};
        CREATE DOMAIN checked AS profile;
        ALTER DATABASE {owner.info.dbname} SET search_path = {PATH};
        SET ROLE {role}""")
    plant(owner)
    owner.execute("RESET ROLE; SET search_path = app, public")
    yield Client(owner, tmp_path)
    # Without CASCADE, this fails if a table, view or function of ours refers to any of it.
    owner.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
