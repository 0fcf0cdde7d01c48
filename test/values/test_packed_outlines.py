"""A pruned graph packs its nodes into narrow fields, and must lose nothing that exceeds them.

A graph without min_share builds the whole tree instead, so it is the reference.
"""

import pytest

SAMPLE = 10_000_000


def folded():
    # More frames than 16 bits can number.  Most nodes are far from their caller.
    yield from (f"main;f{n} {SAMPLE}" for n in range(66_000))
    for size in 126, 127, 128, 129:
        yield ";".join(f"size{size}_{n}" for n in range(size)) + f" {SAMPLE}"
    for samples in 255, 256, 2**31 - 1, 2**31, 2**32 + 1:
        yield f"main;samples{samples};leaf {samples * SAMPLE}"

    # An inverted graph joins stacks that differ in a line, unless their samples are too many.
    for line in range(1, 6):
        yield f"main;joined;leaf (a.py:{line}) {2**30 * SAMPLE}"

    # These two are no whole samples, though every total above them is.
    yield f"main;odd;a {SAMPLE - 1}"
    yield f"main;odd;b {SAMPLE + 1}"


@pytest.mark.parametrize("inverted", [False, True])
def test_nodes_that_are_not_narrow_keep_their_weights(db, inverted):
    def digest(min_share):
        return f"""(SELECT ARRAY[count(*)::text, md5(string_agg(box::text, ''))]
                    FROM flamegraph(p, inverted => {inverted}, min_share => {min_share}) AS box)"""

    packed, whole = db.value(
        f"SELECT ARRAY[{digest(1e-30)}, {digest(0)}] FROM profile_parse(%s) AS p",
        "\n".join(folded()))
    assert packed == whole and int(whole[0]) > 66_000
