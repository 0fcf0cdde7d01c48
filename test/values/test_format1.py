"""Values that version 1.0 stored must open to the same rows for ever.

In fixtures/format1, NAME.bin is a value's binary form, NAME.json its text form, and
NAME.rows what it holds.  Never change those files: a later format gets a folder of its own.
"""

import base64

import pytest

from format1 import NAMES, listing, read
from stored_files import join, split


@pytest.mark.parametrize("name", NAMES)
def test_every_form_opens_to_the_same_rows(db, name):
    binary = read(name, ".bin")
    in_base64 = '{"$stored":"%s"}' % base64.b64encode(binary).decode()
    for form in binary, read(name, ".json"), in_base64:
        assert listing(db, "%s::profile", form) == read(name, ".rows")
        assert db.value("SELECT %s::profile = %s::profile", form, binary)


def test_bytes_on_disk_open_to_the_same_rows(new_database):
    """As after pg_upgrade: the receive function would have encoded them anew."""
    db = new_database()
    db.execute("CREATE CAST (bytea AS profile) WITHOUT FUNCTION")
    for name in NAMES:
        binary = read(name, ".bin")
        assert listing(db, "%s::bytea::profile", bytes(binary)) == read(name, ".rows")

        # Another zstd may pack the same content otherwise.
        for other in join(*split(binary)), join(*split(binary), pack=bytes):
            assert db.value("SELECT %s::bytea::profile = %s::profile", bytes(other), binary)


def test_a_source_keeps_its_number(db):
    """Most values are named after their source; later versions may add sources."""
    others = {"concatenated", "empty", "merged", "two_zstd_frames"}
    for name in set(NAMES) - others:
        assert db.value("SELECT format FROM profile_info(%s::profile)", read(name, ".bin")) == name


def test_the_values_cover_the_format():
    parts = [split(read(name, ".bin")) for name in NAMES]
    assert {summary[0] for _, summary, _ in parts} == {0, 1, 2}
    assert {kind for _, _, sections in parts for kind in sections} == set(range(6))
