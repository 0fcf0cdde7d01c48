"""Text formats give the same profile however a person or Windows saved them."""

import gzip
import json

import pytest
from paths import FIXTURES

SAMPLES = {
    "perf": (FIXTURES / "perf" / "workers.txt").read_bytes().decode(errors="ignore"),
    "perf-one-line": (FIXTURES / "perf/workers-one-line.txt").read_bytes().decode(errors="ignore"),
    "folded": (FIXTURES / "folded" / "py-spy.txt").read_text("utf-8"),
    "speedscope": json.dumps({
        "shared": {"frames": [{"name": "größe"}]},
        "profiles": [{"type": "sampled", "unit": "seconds", "samples": [[0]], "weights": [0.01]}],
    }, indent="\t", ensure_ascii=False),
}

WAYS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "utf-8-bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "crlf-twice": lambda text: text.replace("\n", "\r\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank-lines": lambda text: f"\n{text}".replace("\n", "\n \n").encode(),
    "no-blank-lines": lambda text: text.replace("\n\n", "\n").encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "trailing-blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "tabs-to-spaces": lambda text: text.expandtabs(4).encode(),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_way_of_saving_changes_nothing(db, sample, way):
    text = SAMPLES[sample]
    assert db.value(
        "SELECT profile_parse(%s) = clean AND profile_total(clean) > 0"
        " FROM profile_parse(%s::text) AS clean",
        WAYS[way](text), text,
    )
