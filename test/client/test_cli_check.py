"""pgprofile check: its verdict, its report and its exit status."""

import re

import pytest

from paths import ROOT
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
    assert numbers(report, "parse") == pytest.approx([10, 10, 20, 10, 10], abs=0.3)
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
    assert "--scale-by" in check(cli, *SIDES)
    report = check(cli, *SIDES, "--scale-by", "profiles", status=REGRESSION)
    assert regressions(report) == ["all"]
    assert numbers(report, "all")[0] == pytest.approx(30, abs=1)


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
