"""The explorer's chart, tables and graphs agree with the rows that were inserted.

Each store is random: its days are left as rows, as hourly or daily rollups or not at all, its
rollup_tags change along the way, and its profiles have several units, and their samples have
labels.  Expected figures are added up here.  Some stores are coordinators of two shards.
"""

import json
import random
import re
from collections import Counter, namedtuple
from datetime import datetime, timedelta, timezone
from fractions import Fraction
from html import unescape
from urllib.parse import urlencode

import pytest
from database import connect
from pprof_files import Pprof
from serving import own_database
from shards import create_coordinator
from waiting import eventually

pytest_plugins = ["serving"]

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
EPOCH = datetime.fromtimestamp(0, timezone.utc)
DAYS = 7
ZONES = ["UTC", "Asia/Kolkata", "America/St_Johns", "Pacific/Chatham"]
KINDS = {
    "cpu": ("cpu", {"nanoseconds": 1, "microseconds": 10**3, "milliseconds": 10**6}),
    "heap": ("inuse_space", {"bytes": 1, "byte": 1}),
}

# The page shows the two p.parse as one function, and the two p.run as two.
FUNCTIONS = [("p.main", "main.go"), ("p.parse", "a/parse.go"), ("p.parse", "b/parse.go"),
             ("p.run", "run.go"), ("p.run", "inlined.go"), ("runtime.memmove", "memmove.s")]

TAGS = {"release": "12", "host": "abc"}
LABELS = {"route": ["/a", "/b", "/c"], "tenant": [1, 2]}

Row = namedtuple("Row", "at kind tags unit seconds stacks")


def floor(time, step):
    return time - (time - EPOCH) % step


def shown(function):
    name, file = FUNCTIONS[function]
    return name, file.split("/")[-1]


def some(pick, values, chance):
    return {key: pick.choice(own) for key, own in values.items() if pick.random() < chance}


def insert(db, pick, store, at, kind, tags, unit, nests):
    """Unless it nests, no stack has both p.parse, and so the function sums can tell."""
    metric, factors = KINDS[kind]
    seconds = pick.randint(1, 20)
    written = Pprof(f"{metric}/{unit}").add(10, seconds * 10**9)
    for id, (name, file) in enumerate(FUNCTIONS, 1):
        written.function(id, name, file).location(id, (id, 10 * id))
    stacks, is_merge = [], pick.random() < 0.1
    for _ in range(pick.randint(1, 4)):
        callees = [1, 2, 3, 4, 5] if nests else [pick.choice([1, 2]), 3, 4, 5]
        stack, weight = [0, *pick.choices(callees, k=pick.randint(0, 4))], pick.randint(1, 999)
        labels = {} if is_merge else some(pick, LABELS, 0.7)
        written.sample([function + 1 for function in reversed(stack)], [weight], *labels.items())
        stacks.append(([shown(function) for function in stack], weight * factors[unit], labels))
    db.execute(
        f"""INSERT INTO {store}.profiles (service, at, kind, tags, p)
            SELECT 'shop', %s, %s, %s, {'profile_merge(p)' if is_merge else 'p'}
            FROM profile_parse(%s::bytea) AS p""", (at, kind, json.dumps(tags), bytes(written)))
    return Row(at, kind, tags, unit, seconds, stacks)


class Store:
    def __init__(self, server, seed, stores):
        self.server, self.pick = server, random.Random(seed)
        db, pick = server.db, self.pick
        self.start = db.value("SELECT date_trunc('day', now(), 'UTC')").astimezone(timezone.utc)
        self.start -= DAYS * DAY
        self.rows = []
        units = {(kind, release): pick.choice(list(factors))
                 for kind, (_, factors) in KINDS.items() for release in "12"}
        for day in range(DAYS):
            for store in stores:
                keys = pick.choice([["release"], ["release"], ["release", "host"], []])
                db.execute(f"UPDATE {store}.settings SET rollup_tags = %s",
                           [["release", "host"] if seed % 2 else keys])
            for number in range(24):
                kind, tags = pick.choice(list(KINDS)), some(pick, TAGS, 1)
                at = self.start + day * DAY + timedelta(minutes=pick.randrange(0, 1440, 10))
                self.rows.append(insert(db, pick, stores[number % len(stores)], at, kind, tags,
                                        units[kind, tags["release"]], nests=day == seed))
            if day == DAYS - 2:
                daily = pick.randint(6, 7)
                for store in stores:
                    db.execute(f"""UPDATE {store}.settings SET keep_late = '0', keep_raw = %s,
                                   keep_hourly = %s, keep_daily = %s""",
                               [n * DAY for n in (pick.randint(2, 3), pick.randint(4, 5), daily)])
            for store in stores if day < DAYS - 1 else []:
                db.execute(f"CALL profile_maintain('{store}')")
        assert db.value("SELECT count(DISTINCT detail) FROM prod.rollups") > 2
        self.dropped_until = db.value(
            "SELECT max(at) + '24 hours' FROM prod.rollups WHERE detail = 'none'") or self.start
        self.rows = [row for row in self.rows if row.at >= self.dropped_until]

    def ask(self, query, arguments):
        """The rows of a query, which the SQL that is shown must give too."""
        reply = self.server.get(f"/query/{query}?{urlencode(arguments)}")
        assert reply.status == 200, reply.text
        answer = json.loads(reply.text)
        if self.pick.random() < 0.1:
            again = self.server.db.value(
                f"SELECT coalesce(json_agg(q), '[]') FROM ({answer['sql'][:-1]}) AS q")
            # The last digits of a statistic depend on which shard's rows come first.
            assert again == [pytest.approx(row) if query == "causes" else row
                             for row in answer["rows"]]
        return answer["rows"]

    def side(self, kind, labelled, other=None):
        """A random selection, fitted as kept.js does, or None if that leaves nothing."""
        grain = self.pick.choice([timedelta(minutes=30), HOUR, DAY])
        since, until = (self.start + n * grain
                        for n in sorted(self.pick.sample(range(DAYS * DAY // grain + 1), 2)))
        if labelled:
            until = max(until, self.start + (DAYS - 1) * DAY)
        side = Side(kind, some(self.pick, TAGS, 0.35), some(self.pick, LABELS, labelled / 2),
                    since, until, other)
        while True:
            [kept] = self.ask("kept", side.arguments)
            grown = [datetime.fromisoformat(kept[key]) for key in ("since", "until")]
            side.finest = timedelta(seconds=kept["finest_seconds"])
            assert side.since - side.finest <= grown[0] <= side.since
            assert side.until <= grown[1] <= side.until + side.finest
            side.since, side.until = grown
            if not kept["untagged_until"]:
                side.rows = list(side.select(self.rows))
                return side
            assert set(kept["lacking"]) <= set(side.tags) | set(other.tags if other else [])
            side.since = datetime.fromisoformat(kept["untagged_until"])
            if side.since >= side.until:
                return None


class Side:
    def __init__(self, kind, tags, labels, since, until, other):
        self.kind, self.tags, self.since, self.until, self.other = kind, tags, since, until, other
        self.labels = labels
        self.other_labels = dict(other.labels.items() - labels.items()) if other else {}

    def has(self, row):
        return (row.kind == self.kind and self.since <= row.at < self.until
                and self.tags.items() <= row.tags.items())

    def select(self, rows):
        """Its rows with its samples.  A row counts unless the other side takes it whole."""
        for row in filter(self.has, rows):
            is_shared = self.other and self.other.has(row)
            if self.other_labels or not is_shared:
                yield row._replace(stacks=[
                    (stack, weight, labels) for stack, weight, labels in row.stacks
                    if self.labels.items() <= labels.items()
                    and not (is_shared and self.other.labels.items() <= labels.items())])

    def period(self, *times):
        """As periodOf() in context.js."""
        for name, length in ("day", DAY), ("hour", HOUR):
            if all(floor(time, length) == time for time in (self.since, self.until, *times)):
                return {"period": name}
        return {}

    @property
    def arguments(self):
        own = {"service": "shop", "kind": self.kind, "metric": KINDS[self.kind][0],
               "tags": json.dumps(self.tags), "from": self.since, "to": self.until}
        if self.labels or self.other_labels:
            own["labels"] = json.dumps(self.labels)
        if self.other_labels:
            own["except_labels"] = json.dumps(self.other_labels)
        if other := self.other:
            own |= {"except": json.dumps(other.tags), **self.period(other.since, other.until),
                    "except_during": f"[{other.since},{other.until})"}
        return own

    def divisor(self, scale):
        if scale == "total":
            return weigh(self.rows)
        if scale == "duration":
            return sum(row.seconds for row in self.rows)
        return len(self.rows) if scale or self.kind == "heap" else 1

    def functions(self, scale=None):
        """Each function's self and total."""
        selves, totals = Counter(), Counter()
        for stack, weight, _ in (stack for row in self.rows for stack in row.stacks):
            selves[stack[-1]] += Fraction(weight, self.divisor(scale))
            totals.update(dict.fromkeys(stack, Fraction(weight, self.divisor(scale))))
        return {function: (float(selves[function]), float(total))
                for function, total in totals.items()}


def weigh(rows, name=None):
    return sum(weight for row in rows for stack, weight, _ in row.stacks
               if name is None or name in dict(stack))


def table(rows, *columns):
    found = {(row["name"], row["file"].split("/")[-1]): tuple(row[key] for key in columns)
             for row in rows if any(row[key] for key in columns)}
    return {key: pytest.approx(value, rel=1e-12) for key, value in found.items()}


def drawn(svg):
    """The weight of each side of a picture, and its unit, in nanoseconds or bytes."""
    scene = json.loads(unescape(re.search("<metadata>(.*?)</metadata>", svg, re.S)[1]))
    factor = {"ns": 1, "µs": 10**3, "ms": 10**6, "B": 1, "byte": 1}[scene["unit"][0][1]]
    return [weight * factor for weight in scene["boxes"][0][2:4]], factor


def check_chart(store, side, name):
    step = max(side.finest, store.pick.choice([HOUR / 4, HOUR, 6 * HOUR, DAY]))
    found = store.ask("chart", side.arguments | side.period(EPOCH + step) | {"step": step}
                      | ({"name": name} if name else {}))
    steps = {}
    for row in side.rows:
        steps.setdefault(floor(row.at, step), []).append(row)
    assert {datetime.fromisoformat(point["time"]): (point["profiles"], point["weight"])
            for point in found} == {
                time: (len(rows), weigh(rows, name)) for time, rows in steps.items()}


def check_split(store, side, name):
    """By a label, which only rows have."""
    key = store.pick.choice(list(LABELS))
    series = LABELS[key][1:]
    found = store.ask("chart_by_label", side.arguments | ({"name": name} if name else {})
                      | {"step": DAY, "split": key, "series": json.dumps(series)})
    profiles, weights = Counter(floor(row.at, DAY) for row in side.rows), Counter()
    for row in side.rows:
        for stack, weight, labels in row.stacks:
            if name is None or name in dict(stack):
                value = labels.get(key)
                weights[floor(row.at, DAY), value if value in series else None] += weight
    assert {(datetime.fromisoformat(point["time"]), point["series"]):
            (point["profiles"], point["weight"]) for point in found} == {
                (time, value): (count, weights[time, value])
                for time, count in profiles.items() for value in [*series, None]}


def check_labels(store, side):
    """They are offered with their shares, and merged() takes them as the explorer does."""
    assert weigh(side.rows) == store.server.db.value(
        """SELECT coalesce(profile_total(p) * profile_store_factor(p, NULL), 0)
           FROM prod.merged('shop', %s, tstzrange(%s, %s), %s, labels => %s) AS p""",
        side.kind, side.since, side.until, json.dumps(side.tags), json.dumps(side.labels))
    weights = Counter()
    for _, weight, labels in (stack for row in side.rows for stack in row.stacks):
        weights.update(dict.fromkeys(labels.items(), weight))
    assert {(row["key"], row["value"]): row["share"]
            for row in store.ask("labels", side.arguments)} == pytest.approx(
                {label: weight / weigh(side.rows) for label, weight in weights.items()})


def check_one(store, side):
    name = store.pick.choice(FUNCTIONS)[0]
    if not side.other:
        check_chart(store, side, None)
        check_chart(store, side, name)
        if not side.finest:
            check_split(store, side, store.pick.choice([None, name]))
            check_labels(store, side)
    scale = store.pick.choice([None, None, "profiles", "duration", "total"])
    arguments = side.arguments | ({"scale": scale} if scale else {})
    assert table(store.ask("functions", arguments), "self", "total") == side.functions(scale)
    lines = store.ask("lines", arguments | {"name": name})
    assert sum(line["self"] for line in lines if not line["caller"]) == pytest.approx(
        sum(own for (one, _), (own, _) in side.functions(scale).items() if one == name))

    [graph] = store.ask("graph", side.arguments | ({"mean": 1} if side.kind == "heap" else {}))
    assert store.ask("count", side.arguments) == [{"profiles": len(side.rows) or None}]
    if weigh(side.rows):
        [weight], grain = drawn(graph["svg"])
        assert abs(weight - weigh(side.rows) / side.divisor(None)) < grain


def check_dashboard(store, side):
    choice = "('shop', 'cpu', 'cpu', %s, tstzrange(%s, %s), '0')::prod.dashboard_choice"
    summed, merged = (store.server.db.rows(query, json.dumps(side.tags), side.since, side.until)
                      for query in (f"SELECT * FROM prod.dashboard_top({choice})",
                                    f"SELECT * FROM profile_top(prod.dashboard_merged({choice}))"))
    assert summed == merged

    # Function sums answer where the rollups are whole and have one unit.
    if (len({row.unit for row in side.rows}) == 1 and not side.tags and side.finest < DAY
            and side.since >= store.dropped_until):
        assert len(merged) == store.server.db.value(
            """SELECT count(*) FROM profile_store_top(
                   profile_store_summed('prod', 'shop', 'cpu', %s, %s, %s, 'cpu'), NULL, false)""",
            side.since, side.until, json.dumps(side.tags))


def check_two(store, before, after):
    scale = store.pick.choice(["profiles", "duration", "total"])
    both = after.arguments | {"scale": scale, "one_in": 1} | {
        f"before.{key}": value for key, value in ({"labels": ""} | before.arguments).items()}
    found = store.ask("functions_diff", both)
    if not (before.divisor(scale) and after.divisor(scale)):
        assert found == []
        return
    assert table(found, "self_before", "total_before") == before.functions(scale)
    assert table(found, "self_after", "total_after") == after.functions(scale)

    [diff] = store.ask("diff", both)
    weights, _ = drawn(diff["svg"])
    assert weights == [weigh(before.rows), weigh(after.rows)]
    assert [diff["divisor_a"], diff["divisor_b"]] == [before.divisor(scale), after.divisor(scale)]

    # Causes are tested on single profiles, which rollups no longer have.
    if scale == "profiles" and not (before.finest or after.finest):
        assert store.ask("counts", both) == [{"before": len(before.rows), "after": len(after.rows)}]
        for cause in store.ask("causes", both):
            if cause["file"]:
                function = cause["name"], cause["file"].split("/")[-1]
                assert [cause["total_a"], cause["total_b"]] == pytest.approx(
                    [side.functions(scale).get(function, [0, 0])[1] for side in (before, after)])


@pytest.fixture
def dsn():
    with own_database() as own:
        yield own


@pytest.mark.parametrize("seed, is_sharded", [
    (0, False), (1, False),
    *(pytest.param(seed, seed in (2, 8, 9), marks=pytest.mark.slow) for seed in range(2, 10))])
def test_every_panel_has_the_figures_of_the_rows(dsn, serve, monkeypatch, seed, is_sharded):
    with connect(dsn) as db:
        stores = create_coordinator(db) if is_sharded else ["prod"]
    monkeypatch.setenv("PGTZ", ZONES[(seed + 1) % len(ZONES)])
    server = serve("--maintain-interval=0", dsn=dsn)
    eventually(lambda: server.get("/healthz").status == 200)
    server.db.execute("SET jit = off")  # as the SQL that the page shows does
    store = Store(server, seed, stores)
    compared = Counter()
    for number in range(42):
        kind, labelled = store.pick.choice(list(KINDS)), number % 3 == 0
        if not (after := store.side(kind, labelled)):
            continue
        check_one(store, after)
        if kind == "cpu" and not after.labels and not is_sharded:
            check_dashboard(store, after)
        if before := store.side(kind, labelled, after if number % 2 else None):
            check_one(store, before)
            check_two(store, before, after)
            compared[bool(after.labels)] += bool(before.rows and after.rows)
    assert compared[False] >= 5 and compared[True] >= 2
