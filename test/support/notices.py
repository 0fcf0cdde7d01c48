"""What the server says beside its results."""


def notices(db):
    """A list that collects the messages of the connection's notices and warnings."""
    messages = []
    db.add_notice_handler(lambda notice: messages.append(notice.message_primary))
    return messages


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
