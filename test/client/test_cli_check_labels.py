"""pgprofile check chooses samples by their labels."""

import random
import re

import pytest

from pprof_files import Pprof
from release_check import REGRESSION, SIDES, TOO_LITTLE_DATA, check

pytest_plugins = ["pgprofile"]


def load(cli, release, parse_in_pay, *options):
    """Eight profiles.  /pay is tenant 7's, and /search is tenant "8"'s."""
    noise = random.Random(release)
    for number in range(8):
        written = Pprof("cpu/nanoseconds").named("main", "parse", "render")
        for leaf, weight, route, tenant in [
                (2, parse_in_pay, "/pay", 7), (3, 8000, "/pay", 7),
                (2, 20000, "/search", "8"), (3, 80000, "/search", "8")]:
            written.sample([leaf, 1], [round(1000 * weight * noise.uniform(0.99, 1.01))],
                           ("route", route), ("tenant", tenant))
        cli.write(f"{release}/{number}", bytes(written))
    cli("load", "--tag", f"release={release}", *options, str(release))


def parse_in(report):
    """Its share before and after, in percent."""
    line = re.search(r"slower: parse.*\n.*from ([\d.]+)% to ([\d.]+)%", report)
    return [float(share) for share in line.groups()]


@pytest.fixture(params=[[], ["--store=prod", "--service=shop"]], ids=["table", "store"])
def place(request, cli):
    load(cli, 1, 2000, *request.param)
    load(cli, 2, 4000, *request.param)
    return request.param


def test_a_label_selects_on_both_sides(cli, place):
    check(cli, *place, *SIDES, "--min-delta=5%")
    for label in "route=/search", "tenant=8":
        assert "slower" not in check(cli, *place, *SIDES, "--label", label)
    for label in "route=/pay", "tenant=7":
        report = check(cli, *place, *SIDES, "--label", label, status=REGRESSION)
        assert parse_in(report) == pytest.approx([20, 33.3], abs=0.3)
        assert label in report.splitlines()[0]
    assert "with its labels" in cli("check", *place, *SIDES, "--label=route=/misspelt",
                                    status=TOO_LITTLE_DATA)


def test_labels_tell_the_sides_apart_within_the_same_rows(cli, place):
    pay = "--after-label=route=/pay"
    for before in [], ["--before-label=route=/search"]:
        report = check(cli, *place, "--tag=release=2", *before, pay, status=REGRESSION)
        assert report.startswith(f"Compared 8 profiles of {'route' if before else 'all others'}")
        assert parse_in(report) == pytest.approx([20, 33.3], abs=0.3)

    # /search weighs ten times as much, in the same proportions.
    check(cli, *place, "--tag=release=1", "--before-label=route=/pay",
          "--after-label=route=/search")
    check(cli, *place, "--before-label=route=/pay", pay, status=TOO_LITTLE_DATA)


def test_all_others_keep_the_samples_that_after_does_not_take(cli, place):
    """Before has release 1 whole, of 110 a profile, and the 100 of /search in release 2."""
    report = check(cli, *place, "--after=release=2", "--after-label=route=/pay",
                   "--scale-by=profiles")
    assert "Compared 16 profiles" in report
    assert float(re.search(r"faster: all\n.* to ([\d.]+)%", report)[1]) == pytest.approx(
        100 * 12 / 105, abs=0.2)


def test_the_handlers_of_two_routes_are_no_renaming(cli):
    for release, (route, handler) in enumerate([("/pay", 2), ("/search", 3)], 1):
        for number in range(8):
            written = Pprof("cpu/nanoseconds").named("main", "pay", "search")
            written.sample([handler, 1], [10**6 + number], ("route", route), ("tenant", "acme"))
            cli.write(f"{release}/{number}", bytes(written))
        cli("load", f"--tag=release={release}", f"--tag=transaction={route}", str(release))
    assert "pay to search" in check(cli, *SIDES, "--label=tenant=acme")
    for sides in (["--before-label=route=/pay", "--after-label=route=/search"],
                  ["--before=transaction=/pay", "--after=transaction=/search"]):
        report = check(cli, *sides, status=REGRESSION)
        assert "added: search" in report and "Renamed" not in report


@pytest.mark.parametrize("options", [
    ["--before-label=a=b"], ["--after-label=a"], ["--label=a=b", "--after-label=a=c"]])
def test_wrong_use(cli, options):
    load(cli, 1, 2000)
    check(cli, *options, status=2)
