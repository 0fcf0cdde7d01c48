"""The most memory that a connection's backend has had resident."""


def peak_megabytes(db):
    status = db.value("SELECT pg_read_file('/proc/self/status', 0, 8192)")
    return int(status.split("VmHWM:")[1].split()[0]) // 1024
