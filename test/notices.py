"""What a reader says of a file that it accepts."""


def parse_notices(db, file, function="profile_parse"):
    """The notices of profile_parse, for text, bytes or a builder of a file."""
    found = []

    def note(notice):
        found.append(notice.message_primary)

    db.add_notice_handler(note)
    try:
        db.execute(f"SELECT {function}(%s::bytea) IS NULL",
                   [file.encode() if isinstance(file, str) else bytes(file)])
    finally:
        db.remove_notice_handler(note)
    return found
