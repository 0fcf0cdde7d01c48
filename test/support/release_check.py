"""Two releases for `pgprofile check` to compare, and running it."""

import random

SIDES = ["--before", "release=1", "--after", "release=2"]
REGRESSION, TOO_LITTLE_DATA = 3, 4

# Each totals 10,000.  In the second, parse has 1,000 more, a quarter of it under `upload`.
BASE = {"main;serve;order;parse": 500, "main;serve;upload;parse": 500,
        "main;serve;order;price": 3000, "main;serve;render": 3000, "main;flush": 3000}
SLOWER = {**BASE, "main;serve;order;parse": 1250, "main;serve;upload;parse": 750}


def folded(weights, count, seed):
    """So many profiles, with noise of up to 1% in each weight."""
    noise = random.Random(seed)
    return ["".join(f"{stack} {round(weight * noise.uniform(0.99, 1.01))}\n"
                    for stack, weight in weights.items()) for _ in range(count)]


def load(cli, release, weights, *options, count=8):
    directory = f"{len(list(cli.directory.iterdir()))}"
    for i, text in enumerate(folded(weights, count, seed=directory)):
        cli.write(f"{directory}/{i}", text)
    cli("load", "--tag", f"release={release}", *options, directory)


def check(cli, *options, status=0):
    cli("check", *options, status=status)
    return cli.stdout.decode()
