"""The test of profile_changes as docs/reference/changes.md describes it, by NumPy and SciPy."""

import collections

import numpy
from scipy import stats

BORROWED = 6


def own_estimate(sides):
    """The dispersion and its degrees of freedom, from each side's (means, rows behind each)."""
    dispersions, freedoms = [], []
    for means, rows in sides:
        freedom = min(len(means) - 1, numpy.count_nonzero(means))
        if freedom:
            mean = numpy.average(means, weights=rows)
            dispersions.append((rows * (means - mean) ** 2).sum() / (len(means) - 1) / mean)
            freedoms.append(freedom)
    return (numpy.average(dispersions, weights=freedoms) if freedoms else 0), sum(freedoms)


def moderate(estimates, means, floors):
    sizes = {key: round(numpy.log(mean)) for key, mean in means.items()}
    peers = collections.defaultdict(set)
    for key, (own, _) in estimates.items():
        if own > 1e-12 * means[key]:
            peers[sizes[key]].add(float(f"{own:.10g}"))
    result = {}
    for key, (own, freedom) in estimates.items():
        alike = sorted(peers[sizes[key]])
        expected = max(floors[key], alike[len(alike) * 2 // 3] if len(alike) >= 5 else 0)
        if own > expected:
            result[key] = own, max(freedom + BORROWED * expected / own, 1)
        else:
            total = freedom + BORROWED
            result[key] = (freedom * own + BORROWED * expected) / total, total
    return result


def t_test(a, b, per_a, per_b, freedom):
    """The p-value and half the interval, where a side's mean has the variance per * mean."""
    pooled = (a / per_a + b / per_b) / (1 / per_a + 1 / per_b)
    by_chance = (per_a + per_b) * max(pooled, ((a**0.5 + b**0.5) / 2) ** 2)
    return (2 * stats.t.sf(abs(b - a) / by_chance**0.5, freedom),
            stats.t.ppf(0.975, freedom) * max(by_chance, per_a * a + per_b * b) ** 0.5)


def moderated_tests(series, is_after, sample_weight, are_shares, hosts=None):
    """For a dict of arrays with one weight for each row, a dict of t_test's results."""
    sides = [~is_after, is_after]
    means = {key: values.mean() for key, values in series.items()}
    among_rows = moderate(
        {key: own_estimate([(values[side], numpy.ones(side.sum())) for side in sides])
         for key, values in series.items()},
        means, {key: sample_weight * (1 - are_shares * mean) for key, mean in means.items()})
    noise = {key: ([own / side.sum() for side in sides], freedom)
             for key, (own, freedom) in among_rows.items()}
    if hosts is not None:
        noise = with_hosts(series, sides, hosts, means, among_rows)
    return {key: t_test(*(values[side].mean() for side in sides), *noise[key][0], noise[key][1])
            for key, values in series.items()}


def with_hosts(series, sides, hosts, means, among_rows):
    """Solves the analysis of variance for the parts within and between hosts."""
    groups = [[side & (hosts == host) for host in set(hosts[side])] for side in sides]
    sizes = [numpy.array([group.sum() for group in side]) for side in groups]
    among_hosts = moderate(
        {key: own_estimate([(numpy.array([values[group].mean() for group in side]), rows)
                            for side, rows in zip(groups, sizes)])
         for key, values in series.items()},
        means, {key: own for key, (own, _) in among_rows.items()})
    spread = sum(n.sum() - (n**2).sum() / n.sum() for n in sizes)
    equations = [[1, spread / sum(n.sum() - 1 for n in sizes)],
                 [1, spread / sum(len(n) - 1 for n in sizes)]]
    of_means = numpy.array([[1 / n.sum(), (n**2).sum() / n.sum() ** 2] for n in sizes])
    factors = of_means @ numpy.linalg.inv(equations)
    noise = {}
    for key, (rows, row_freedom) in among_rows.items():
        between, host_freedom = max(among_hosts[key][0], rows), among_hosts[key][1]
        per_side = factors @ [rows, between]
        part = min(factors[:, 1].sum() * between / per_side.sum(), 1)
        noise[key] = per_side, 1 / (part**2 / host_freedom + (1 - part) ** 2 / row_freedom)
    return noise
