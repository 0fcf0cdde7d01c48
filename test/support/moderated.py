"""The test of profile_changes (docs/reference/changes.md), computed by NumPy and SciPy."""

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


def peers_of(values, means):
    """For each key, (how many, their quantile, whether they are of its own class)."""
    sizes = {key: round(numpy.log(mean)) for key, mean in means.items()}
    classes = collections.defaultdict(set)
    for key, value in values.items():
        if value > 1e-12 * means[key]:
            classes[sizes[key]].add(float(f"{value:.10g}"))
    classes = {size: sorted(found) for size, found in classes.items() if len(found) >= 5}
    result = {}
    for key, size in sizes.items():
        nearest = max((other for other in classes if other <= size), default=None)
        found = classes.get(nearest, [])
        result[key] = len(found), found[len(found) * 2 // 3] if found else 0, nearest == size
    return result


def dispersions(estimates):
    return {key: own for key, (own, _) in estimates.items()}


def averaged(own, freedom, expected, borrowed):
    return (freedom * own + borrowed * expected) / (freedom + borrowed), freedom + borrowed


def moderated(own, freedom, expected):
    if own > expected:
        return own, max(freedom + BORROWED * expected / own, 1)
    return averaged(own, freedom, expected, BORROWED)


def by_chance(freedom, z):
    """Wilson and Hilferty's approximation to a quantile of chi-squared over its freedom."""
    ninth = 2 / 9 / max(freedom, 1)
    return (1 - ninth + z * ninth**0.5) ** 3


def moderate_rows(estimates, means, floors):
    peers = peers_of(dispersions(estimates), means)
    return {key: moderated(*estimate, max(floors[key], peers[key][1] * peers[key][2]))
            for key, estimate in estimates.items()}


def moderate_hosts(estimates, means, among_rows, alike):
    peers = peers_of(dispersions(estimates), means)
    # The factor keeps a ratio clear of what peers_of takes for rounding error.
    unit = max(means.values())
    ratios = peers_of({key: unit * own / among_rows[key][0] if own else 0
                       for key, (own, _) in estimates.items()}, means)

    def one(key, own, freedom):
        rows, row_freedom = among_rows[key]
        least, each = own / by_chance(freedom, 1.645), 0.6 * max(freedom, 1)
        count, ratio, is_own = ratios[key]
        ratio = max(ratio / unit, 1)
        if is_own and ratio <= alike and least <= ratio * rows:
            borrowed = 1 / ((1 - 1 / ratio) ** 2 / BORROWED + 1 / (count * each))
            own, freedom = averaged(own, freedom, ratio * rows, borrowed)
            return own, min(freedom, row_freedom)
        count, quantile, is_own = peers[key]
        expected = max(rows, quantile * is_own)
        if is_own and least <= expected:
            return averaged(own, freedom, expected, min(BORROWED, count * each))
        return moderated(own, freedom, expected)

    return {key: one(key, *estimate) for key, estimate in estimates.items()}


def pair_hosts(estimates, means, series, sides, hosts):
    """The estimates, or where that is clearly lower, those from each host's own change."""
    rows = numpy.array([[(side & (hosts == host)).sum() for side in sides] for host in set(hosts)])
    fractions = rows / rows.sum(axis=0)
    overlap = 2 * fractions.prod(axis=1).sum() / (fractions**2).sum()
    shared = [host for host, counts in zip(set(hosts), rows) if counts.all()]
    if len(shared) < 2:
        return estimates
    weights = 1 / (1 / rows[rows.all(axis=1)]).sum(axis=1)
    paired = dict(estimates)
    for key, values in series.items():
        if all(values[side].any() for side in sides):
            a, b = (numpy.array([values[side & (hosts == host)].mean() for host in shared])
                    / values[side].mean() ** 0.5 for side in sides)
            change = numpy.average(b - a, weights=weights)
            squares = (weights * (b - a - change) ** 2).sum()
            own = squares / (len(shared) - 1), min(len(shared) - 1, numpy.count_nonzero(a + b))
            before, after = (values[side].mean() ** 0.5 for side in sides)
            unseen = (after - before - change) ** 2 / (1 / rows.sum(axis=0)).sum()
            whole, freedom = estimates[key]
            paired[key] = (overlap * own[0] + numpy.clip(unseen, (1 - overlap) * whole, whole),
                           overlap * own[1] + (1 - overlap) * freedom)
    apart, together = (peers_of(dispersions(each), means) for each in (estimates, paired))
    margins = {key: by_chance(0.6 * together[key][0] * max(paired[key][1], 1), 3.09)
               for key in series}
    return {key: (paired if together[key][1] * margins[key] <= apart[key][1] else estimates)[key]
            for key in series}


def t_test(a, b, per_a, per_b, freedom):
    """The p-value and half the interval, where a side's mean has the variance per * mean."""
    pooled = (a / per_a + b / per_b) / (1 / per_a + 1 / per_b)
    unchanged = (per_a + per_b) * max(pooled, ((a**0.5 + b**0.5) / 2) ** 2)
    return (2 * stats.t.sf(abs(b - a) / unchanged**0.5, freedom),
            stats.t.ppf(0.975, freedom) * max(unchanged, per_a * a + per_b * b) ** 0.5)


def moderated_tests(series, is_after, sample_weight, are_shares, hosts=None):
    """For a dict of arrays with one weight for each row, a dict of t_test's results."""
    sides = [~is_after, is_after]
    means = {key: values.mean() for key, values in series.items()}
    among_rows = moderate_rows(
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
    spread = sum(n.sum() - (n**2).sum() / n.sum() for n in sizes)
    equations = [[1, spread / sum(n.sum() - 1 for n in sizes)],
                 [1, spread / sum(len(n) - 1 for n in sizes)]]
    estimates = {key: own_estimate([(numpy.array([values[group].mean() for group in side]), rows)
                                    for side, rows in zip(groups, sizes)])
                 for key, values in series.items()}
    # Hosts are alike up to where their dispersion is three times that within a host.
    (_, k), (_, n) = equations
    among_hosts = moderate_hosts(pair_hosts(estimates, means, series, sides, hosts), means,
                                 among_rows, 3 / (1 + k * 2 / n))
    of_means = numpy.array([[1 / n.sum(), (n**2).sum() / n.sum() ** 2] for n in sizes])
    factors = of_means @ numpy.linalg.inv(equations)
    noise = {}
    for key, (rows, row_freedom) in among_rows.items():
        between, host_freedom = max(among_hosts[key][0], rows), among_hosts[key][1]
        per_side = factors @ [rows, between]
        part = min(factors[:, 1].sum() * between / per_side.sum(), 1)
        noise[key] = per_side, 1 / (part**2 / host_freedom + (1 - part) ** 2 / row_freedom)
    return noise
