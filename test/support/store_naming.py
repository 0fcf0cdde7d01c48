"""Profiles of a stripped program and its debug file, made without a compiler."""

import base64

from debug_files import native_file
from sentry_files import document

BUILD, OTHER = "ab" * 20, "cd" * 20

# Each function has 16 bytes.  The last has an inlined call.
FUNCTIONS = {0x10: ["main"], 0x20: ["parse"], 0x30: ["render", "escape"]}


def debug_file(build=BUILD, functions=FUNCTIONS, **options):
    """In the text form of profile_debug_file."""
    ranges = [(start, [(name, "app.c", start) for name in names])
              for start, names in functions.items()]
    return base64.b64encode(
        native_file([build], [*ranges, (max(functions) + 16, [])], **options)).decode()


def stripped(*stacks, build=BUILD):
    """A profile with a sample of each stack of addresses."""
    return document(*([(hex(address), f"linked:{build}", "/bin/app") for address in stack]
                      for stack in stacks))


def add_file(db, file, service=None):
    """Returns whether it is new."""
    return db.execute("INSERT INTO prod.debug_files (file, service) VALUES (%s, %s)",
                      [file, service]).rowcount == 1


def name_rows(db):
    """The numbers of rows and of rollups that were named."""
    return db.execute("CALL profile_store_name_rows('prod', NULL, NULL)").fetchone()
