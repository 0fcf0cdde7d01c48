"""pgprofile check: its verdict, its report and its exit status."""

import datetime
import json
import re
import tarfile

import pytest

from hosts import fleet
from paths import FIXTURES, ROOT
from release_check import BASE, REGRESSION, SIDES, SLOWER, TOO_LITTLE_DATA, check, load
from releases import unpack_releases

pytest_plugins = ["pgprofile"]


def regressions(report):
    """The names in the part of the report that fails the check."""
    part = re.search(r"^Regressions.*?(\n\n|\Z)", report, re.MULTILINE | re.DOTALL)
    return re.findall(r"^  (?:slower|added): (\S+)", part[0], re.MULTILINE) if part else []


def numbers(report, name):
    """Delta, before, after and the interval's ends, in percent."""
    line = re.search(rf": {re.escape(name)}( .*)?\n(.*)", report)[2].replace("95% interval", "")
    return [float(number) for number in re.findall(r"[-+]?[\d.]+(?=%)", line)]


def callers(report):
    return {chain: int(share)
            for share, chain in re.findall(r"(\d+)% of the rise called from (.*)", report)}


def test_a_regression_with_its_size_and_callers(cli):
    load(cli, 1, BASE)
    load(cli, 2, SLOWER)
    report = check(cli, *SIDES, "--scale-by", "profiles", status=REGRESSION)
    assert "8 profiles of release=1 with 8 of release=2" in report
    assert regressions(report) == ["parse", "all"]
    # Counts of 1,500 could vary by 39.  These hardly do, so only 6/20 of that variance is borrowed,
    # and the interval is 2.09 * sqrt(1500 * 6/20 * 2/8) = 22 to each side.
    assert numbers(report, "parse") == pytest.approx([10, 10, 20, 9.78, 10.22], abs=0.15)
    assert numbers(report, "all")[:3] == pytest.approx([10, 100, 110], abs=0.8)
    assert callers(report) == pytest.approx(
        {"order < serve < main": 75, "upload < serve < main": 25}, abs=2)

    # As a share, it goes from 1,000 of 10,000 to 2,000 of 11,000.
    report = check(cli, *SIDES, status=REGRESSION)
    assert regressions(report) == ["parse"]
    assert numbers(report, "parse")[:3] == pytest.approx([8.2, 10, 18.2], abs=0.3)


def test_the_smallest_change_worth_failing_for(cli):
    load(cli, 1, BASE)
    load(cli, 2, SLOWER)
    for size in ("7.5%", "0.075", "0"):
        check(cli, *SIDES, "--min-delta", size, status=REGRESSION)
    for size in ("9%", "0.09"):
        report = check(cli, *SIDES, "--min-delta", size)
        assert "No regression of 9% or more" in report
        assert "slower: parse" in report.split("Other changes")[1]


def test_no_change_and_an_improvement_pass(cli):
    for release, weights in enumerate([SLOWER, BASE, BASE], 1):
        load(cli, release, weights)
    assert "faster: parse" in check(cli, *SIDES)
    report = check(cli, "--before", "release=2", "--after", "release=3", "--min-delta", "0")
    assert "changes" not in report
    assert 0 < float(re.search(r"up to ([\d.]+)% could be hidden", report)[1]) < 1


def test_everything_slower(cli):
    load(cli, 1, BASE)
    load(cli, 2, {stack: weight * 1.3 for stack, weight in BASE.items()})
    assert "--scale-by duration" in check(cli, *SIDES, "--scale-by", "total")
    for scale in ([], ["--scale-by", "profiles"]):
        report = check(cli, *SIDES, *scale, status=REGRESSION)
        assert regressions(report) == ["all"] and "More load" in report
        assert numbers(report, "all")[0] == pytest.approx(30, abs=1)


def test_a_little_more_load_fails_only_if_asked(cli):
    load(cli, 1, BASE)
    load(cli, 2, {stack: weight * 1.05 for stack, weight in BASE.items()})
    assert "slower: all" in check(cli, *SIDES).split("Other changes")[1]
    check(cli, *SIDES, "--scale-by", "profiles", status=REGRESSION)


def test_a_share_that_grows_because_the_other_function_got_faster(cli):
    load(cli, 1, {"main;read": 1000, "main;write": 1000})
    load(cli, 2, {"main;read": 1000, "main;write": 500})
    assert "faster: write" in check(cli, *SIDES)


def test_a_function_that_is_most_of_the_profile(cli):
    """Its share goes from 90% to 90.7%, while it adds 7.2% to the whole."""
    for release, weight in enumerate([90000, 97200, 90000], 1):
        load(cli, release, {"main;solve": weight, "main;read": 10000 - 800 * (release == 3)})
    report = check(cli, *SIDES, status=REGRESSION)
    assert regressions(report) == ["solve"]
    assert numbers(report, "solve")[:3] == pytest.approx([7.2, 90, 97.2], abs=0.6)
    check(cli, *SIDES, "--min-delta", "9%")
    check(cli, "--before", "release=1", "--after", "release=3")


def test_two_profiles_that_disagree_could_hide_anything(cli):
    for release in (1, 2):
        for stack in ("main;read", "main;write"):
            load(cli, release, {stack: 1000}, count=1)
    assert "A rise of any size could be hidden" in check(cli, *SIDES)


def slow_down(cli, path, function):
    """Rewrites a profile so that the function has twice its samples."""
    if path.suffix == ".cpuprofile":
        profile = json.loads(path.read_text())
        nodes = {n["id"] for n in profile["nodes"] if n["callFrame"]["functionName"] == function}
        more = [sample for sample in profile["samples"] if sample in nodes]
        profile["samples"] += more
        profile["timeDeltas"] += [1000] * len(more)
        profile["endTime"] += 1000 * len(more)
        path.write_text(json.dumps(profile))
    else:
        lines = cli.db.value("SELECT profile_to_folded(profile_parse(%s::bytea), 'samples')",
                             path.read_bytes()).splitlines(keepends=True)
        path.write_text("".join(line * (1 + (function in line)) for line in lines))


@pytest.mark.parametrize("edit, function, renamed", [
    ("node-line-shift", "./app.js:renderCart", []),
    ("go-closure", "main.main.func2", ["main.main.func1 to main.main.func2"]),
    ("minified", "n", ["r to n", "l to u"]),
    ("minified", "u", ["r to n", "l to u"]),
])
def test_a_harmless_edit_passes_unless_it_slows_a_function(cli, edit, function, renamed):
    """Real profiles before and after a comment, an empty closure or a cold helper is added."""
    with tarfile.open(FIXTURES / "edits.tar.xz") as archive:
        archive.extractall(cli.directory)
    for release in (1, 2):
        cli("load", "--tag", f"release={release}", f"{edit}/r{release}")
    assert sorted(re.findall(r"(?m)^  (\S+ to \S+)", check(cli, *SIDES))) == sorted(renamed)

    for release, slowed in ((1, "no such function"), (2, function)):
        for path in (cli.directory / edit / f"r{release}").iterdir():
            slow_down(cli, path, slowed)
        cli("load", "-t", "slowed", "--tag", f"release={release}", f"{edit}/r{release}")
    report = check(cli, "-t", "slowed", *SIDES, status=REGRESSION)
    assert [name for name in regressions(report) if name != "all"] == [function]


def load_hosts(cli, profiles, columns=""):
    cli.db.execute(f"CREATE TABLE profiles (release int, tags jsonb, p profile {columns})")
    cli.db.cursor().executemany(
        """INSERT INTO profiles (p, release, tags)
           VALUES (profile_parse(%s::text), 1 + %s::int, jsonb_build_object('host', %s::text))""",
        profiles)


def test_hosts_are_the_noise(cli):
    load_hosts(cli, fleet(0, spread=0.3),
               ", machine text GENERATED ALWAYS AS (tags ->> 'host') STORED")
    assert "count as noise: 6 before and 6 after" in check(cli, *SIDES)
    assert "noise:" not in check(cli, *SIDES, "--producer", "none", status=REGRESSION)
    for key in ("host", "machine"):
        assert "6 before and 6 after" in check(cli, *SIDES, "--producer", key)
    cli.db.execute("""ALTER TABLE profiles ALTER machine DROP EXPRESSION, DROP tags;
                      ALTER TABLE profiles RENAME machine TO hostname""")
    assert "5 before and 1 after" in check(cli, "--before", "release=1", "--after", "hostname=a0")


@pytest.mark.parametrize("place", [["--store", "prod"], ["-t", "dated"]])
def test_a_time_range(cli, place):
    cli.db.execute("CREATE TABLE dated (at timestamptz, tags jsonb, p profile)")
    now = datetime.datetime.now(datetime.timezone.utc)
    times = [(now - datetime.timedelta(hours=hours)).isoformat() for hours in (5, 3, 1)]
    for release, weights, time in zip((2, 1, 2), (SLOWER, BASE, BASE), times):
        load(cli, release, weights, *place, "--at", time)
    assert "with 8 of" in check(cli, *place, *SIDES, "--since", times[1])
    assert "with 8 of" in check(cli, *place, *SIDES, "--since", "4 hours ago")
    assert "with 8 of" in check(cli, *place, *SIDES, "--until", times[2], status=REGRESSION)
    assert "invalid input" in cli("check", *place, *SIDES, "--since", "then", status=1)


def test_every_service_of_a_store(cli):
    for service, releases in {"shop": {9: BASE, 10: SLOWER}, "mail": {1: BASE},
                              "cart": {7: BASE, 1: SLOWER, 2: SLOWER}}.items():
        for release, weights in releases.items():
            load(cli, release, weights, "--store", "prod", "--service", service)

    def outcomes(*options, status):
        report = json.loads(check(cli, "--store", "prod", "--all-services",
                                  "--output-format", "json", *options, status=status))
        return {c["service"]: c["outcome"] for c in report["comparisons"]}

    assert outcomes(status=REGRESSION) == {
        "cart": "passed", "mail": "skipped", "shop": "regression"}
    assert outcomes(*SIDES, status=0) == {"cart": "passed", "mail": "skipped", "shop": "skipped"}
    assert outcomes("--before", "release=7", "--after", "release=1", status=REGRESSION) == {
        "cart": "regression", "mail": "too_few_profiles", "shop": "skipped"}
    assert outcomes("--metric", "heat", status=TOO_LITTLE_DATA) == {}
    assert outcomes("--scale-by", "time", status=1) == {
        "cart": "error", "mail": "skipped", "shop": "error"}
    report = check(cli, "--store", "prod", "--all-services", status=REGRESSION)
    assert report.startswith("Compared 8 profiles of release=9 service=shop kind=cpu")
    assert "Skipped service=mail kind=cpu" in report


def test_each_environment_is_compared_with_itself(cli):
    """Staging has other traffic, and is one release ahead."""
    other = {**BASE, "main;flush": 9000}
    for environment, release, weights in [
            (None, 1, SLOWER), (None, 2, SLOWER), ("production", 1, BASE), ("staging", 1, other),
            ("staging", 2, other), ("production", 2, SLOWER), ("staging", 3, other)]:
        tags = [f"--tag=environment={environment}"] if environment else []
        load(cli, release, weights, "--store=prod", "--service=shop", *tags)

    def outcomes(*options):
        report = json.loads(check(cli, "--store=prod", "--all-services", "--output-format=json",
                                  *options, status=REGRESSION))
        return {c["environment"]: (c["outcome"], c["after"]["profiles"])
                for c in report["comparisons"]}

    assert outcomes() == outcomes(*SIDES) == {
        "production": ("regression", 8), "staging": ("passed", 8), None: ("passed", 8)}
    assert outcomes("--before=environment=production", "--after=environment=staging") == {
        None: ("regression", 24)}


def test_the_later_release_is_known_from_before_the_time_range(cli):
    now = datetime.datetime.now(datetime.timezone.utc)
    for release, weights, hours in ((9, BASE, 6), (10, SLOWER, 5), (11, BASE, 4),
                                    (10, SLOWER, 2), (9, BASE, 1)):
        load(cli, release, weights, "--store", "prod", "--service", "shop",
             "--at", (now - datetime.timedelta(hours=hours)).isoformat())
    report = check(cli, "--store", "prod", "--all-services", "--since", "3 hours ago",
                   status=REGRESSION)
    assert re.match("Compared 8 profiles of release=9 .* with 8 of release=10", report)


def test_names_stay_text_in_markdown_and_json(cli):
    name = '`@all`` <b>|"\\é\x1b'
    for release, weight in ((1, 1000), (2, 3000)):
        load(cli, release, {**BASE, f"*x*;{name}": weight})
    report = json.loads(check(cli, *SIDES, "--output-format", "json", status=REGRESSION))
    [change] = report["comparisons"][0]["regressions"]
    assert (report["outcome"], change["name"]) == ("regression", name)
    assert change["callers"] == [{"chain": "*x*", "share": 1}]
    assert (change["before"], change["after"]) == pytest.approx((1 / 11, 3 / 13), rel=0.02)

    report = check(cli, *SIDES, "--output-format", "markdown", status=REGRESSION)
    assert report.startswith("### Profiles: regression found\n\nCompared 8 profiles of `release=1`")
    assert '\n- slower: ``` `@all`` <b>|"\\é\\x1b ```\n' in report and "from `*x*`\n" in report


def test_markdown_fits_a_comment(cli):
    names = [f"f{number}" + "é" * 1500 for number in range(100, 140)]
    for release, weight in ((1, 1000), (2, 3000)):
        load(cli, release, {f"steady{n}": 1000 for n in range(200)} | dict.fromkeys(names, weight))
    options = [*SIDES, "--scale-by", "profiles", "--min-delta", "0", "--output-format"]
    text = check(cli, *options, "text", status=REGRESSION)
    assert len(text.encode()) > 65_536

    report = check(cli, *options, "markdown", status=REGRESSION)
    assert len(report.encode()) <= 60_000
    shown = re.findall(r"^- slower: `(.*)`$", report, re.MULTILINE)
    assert shown and shown == [name if name == "all" else name[:4 + 998] + "..."
                               for name in regressions(text)[:len(shown)]]
    assert f"- and {len(regressions(text)) - len(shown)} more\n" in report


def test_markdown_of_too_many_services_says_that_it_is_cut(cli):
    cli.db.execute("SELECT profile_create_store('prod')")
    cli.db.execute("""INSERT INTO prod.profiles (service, kind, p)
                      SELECT n || repeat('x', 200), 'cpu', profile_parse('main 1'::bytea)
                      FROM generate_series(100, 399) AS n""")
    report = check(cli, "--store", "prod", "--all-services", "--output-format", "markdown",
                   status=TOO_LITTLE_DATA)
    assert 59_000 < len(report) < 60_100
    *_, last, note = filter(None, report.splitlines())
    assert last.endswith("to compare.") and note.startswith("The rest is too long for Markdown")


def test_callers_of_a_recursive_function_with_a_hash(cli):
    for release, weight in ((1, 1000), (2, 2000)):
        walk = f"tree::walk::h{release:016x}"
        load(cli, release, {**BASE, f"main;index;{walk}": weight,
                            f"main;index;{walk};{walk}": weight})
    report = check(cli, *SIDES, status=REGRESSION)
    assert regressions(report) == ["tree::walk"]
    assert callers(report) == {"index < main": 100}
    report = check(cli, *SIDES, "--group-by", "function", status=REGRESSION)
    assert "tree::walk" not in regressions(report)


def test_names_cannot_control_the_terminal(cli):
    load(cli, 1, {**BASE, "main;a\x1b[1m;b\x1b[2J": 1000, "main;a\x1b[1m": 1000})
    load(cli, 2, {**BASE, "main;a\x1b[1m;b\x1b[2J": 3000, "main;a\x1b[1m": 1000})
    report = check(cli, *SIDES, status=REGRESSION)
    assert "\x1b" not in report and r"b\x1b[2J" in report and r"a\x1b[1m" in report


def test_too_little_data_is_neither_a_pass_nor_an_error(cli):
    load(cli, 1, BASE)
    assert "8 of release=1, and 0 of release=2" in cli("check", *SIDES, status=TOO_LITTLE_DATA)
    load(cli, 2, SLOWER, count=1)
    cli("check", *SIDES, status=TOO_LITTLE_DATA)
    load(cli, 2, {"main": 0}, count=2)
    assert "weight in the metric" in cli("check", *SIDES, status=TOO_LITTLE_DATA)
    assert cli.stdout == b""


def test_errors(cli):
    assert "there is no table profiles" in cli("check", *SIDES, status=1)
    assert 'there is no store "prod"' in cli("check", *SIDES, "--store", "prod", status=1)
    load(cli, 1, BASE, count=2)
    load(cli, 2, BASE, count=2)
    assert '"duration"' in cli("check", *SIDES, "--scale-by", "time", status=1)
    cli("check", *SIDES, "-d", "missing", status=1)
    with open("/dev/full", "wb") as full:
        process = cli.start("check", *SIDES, stdout=full)
        assert b"could not write" in process.communicate()[1] and process.returncode == 1

    for words, message in [
        (SIDES[:2], "needs --before KEY=VALUE and --after"),
        ([*SIDES, "--all-services"], "needs --store"),
        ([*SIDES, "--output-format", "html"], "takes text, markdown or json"),
        ([*SIDES, "x"], "takes only options"),
        ([*SIDES, "--group-by", "line"], "cannot group by line"),
        ([*SIDES, "--title", "x"], "check has no option --title"),
        *(([*SIDES, f"--min-delta={size}"], "takes a percentage")
          for size in ("5", "-1%", "nan", "%", "", "0.1x")),
    ]:
        assert message in cli("check", *words, status=2)


def test_a_canary_among_its_peers(cli):
    load(cli, 1, BASE, "--tag", "host=a")
    load(cli, 1, SLOWER, "--tag", "host=b", count=5)
    load(cli, 1, {"other": 5}, "--tag", "host=b", "--service", "cart", count=3)
    cli.db.execute("""UPDATE profiles SET tags = '{"service": "shop"}' || tags""")
    report = check(
        cli, "--service", "shop", "--before", "release=1", "--after", "host=b",
        "--after", "release=1", status=REGRESSION)
    assert re.search("Compared 8 profiles .* with 5 of", report)


def test_a_table_of_the_users(cli):
    cli.db.execute("""
        CREATE DOMAIN checked AS profile;
        CREATE TABLE runs (release int, is_after text, "the data" checked,
                           "Build no" int GENERATED ALWAYS AS (release + 10) STORED)""")
    load(cli, 1, BASE, "-t", "runs")
    load(cli, 2, SLOWER, "-t", "runs")
    check(cli, "-t", "runs", "--before", "release=01", "--after", "Build no=12", status=REGRESSION)
    assert 'no column for tag "a"' in cli("check", "-t", "runs", *SIDES, "--tag", "a=1", status=1)


def test_a_store(cli):
    for service, after in (("shop", SLOWER), ("cart", BASE)):
        load(cli, 1, BASE, "--store", "prod", "--service", service)
        load(cli, 2, after, "--store", "prod", "--service", service)
    options = ["--store", "prod", *SIDES]
    assert '--service "cart" --kind "cpu"' in cli("check", *options, status=1)
    check(cli, *options, "--service", "cart")
    cli("check", *options, "--service", "shop", "--kind", "heap", status=TOO_LITTLE_DATA)
    report = check(cli, *options, "--service", "shop", status=REGRESSION)
    assert regressions(report) == ["parse"]
    cli.db.execute("CALL profile_maintain('prod')")
    assert check(cli, *options, "--service", "shop", status=REGRESSION) == report


def test_the_manuals_example(cli):
    for release, name in (("1.0", "before"), ("1.1", "after")):
        cli("load", "--tag", f"release={release}", ROOT / f"examples/demo-{name}.jsonl.xz")
    report = check(cli, "--before", "release=1.0", "--after", "release=1.1", status=REGRESSION)
    assert f"```text\n{report}```" in (ROOT / "docs/reference/pgprofile.md").read_text()


def test_releases_of_a_go_service(cli):
    unpack_releases(cli.directory)
    for name in ("base", "callee", "uniform", "moved"):
        cli("load", "--tag", f"release={name}", name)

    def against_base(name, scale_by, status):
        return check(cli, "--before", "release=base", "--after", f"release={name}",
                     "--scale-by", scale_by, status=status)

    for scale_by in ("total", "duration"):
        report = against_base("callee", scale_by, REGRESSION)
        assert regressions(report)[0] == "main.validate"
        assert "called from main." in report
        against_base("moved", scale_by, 0)
        check(cli, "--before", "release=callee", "--after", "release=base", "--scale-by", scale_by)
    assert regressions(against_base("uniform", "duration", REGRESSION)) == ["all"]
