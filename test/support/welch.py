"""The statistics that docs/reference/changes.md describes, by SciPy."""

import numpy
from scipy import stats


def scipy_test(a, b):
    """The p-value of the difference of two lists' means, and half its 95% interval."""
    sides = numpy.asarray(a), numpy.asarray(b)
    counts = numpy.array([len(side) for side in sides])
    means = numpy.array([side.mean() for side in sides])
    variances = numpy.array([side.var(ddof=1) for side in sides])
    variances = numpy.maximum(variances, variances[::-1] * (1 - counts / counts[::-1]))
    errors = variances / counts
    rounding = 1e-12 * means.max()
    if errors.sum() ** 0.5 <= rounding:
        return float(abs(means[1] - means[0]) <= rounding), 0
    summaries = numpy.transpose([means, variances**0.5, counts]).flatten()
    freedom = errors.sum() ** 2 / (errors**2 / (counts - 1)).sum()
    return (
        stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue,
        stats.t.ppf(0.975, freedom) * errors.sum() ** 0.5,
    )


def benjamini_hochberg(p_values):
    """By the definition: the least m * p / rank among the p-values that are no smaller."""
    ranked = numpy.sort(p_values)
    bounds = len(ranked) * ranked / numpy.arange(1, len(ranked) + 1)
    return [bounds[ranked >= own].min() for own in p_values]
