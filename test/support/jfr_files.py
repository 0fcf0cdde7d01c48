"""Writes chunks of JFR files, so that a test can make them as odd as it likes."""

import struct

START = 1_700_000_000 * 10**9

# Fields are "name type"; "*" marks a key into the type's pool, and "[]" an array.
EVENT = "startTime long, eventThread *Thread, stackTrace *StackTrace"
SAMPLE = "startTime long, sampledThread *Thread, stackTrace *StackTrace, state *ThreadState"
TYPES = {
    **dict.fromkeys(["boolean", "int", "long", "float", "double", "java.lang.String"], ""),
    "jdk.types.Symbol": "string String",
    "jdk.types.ThreadState": "name String",
    "java.lang.Thread": "osName String, osThreadId long, javaName String, javaThreadId long",
    "java.lang.Class": "name *Symbol",
    "jdk.types.Method": "type *Class, name *Symbol, descriptor *Symbol",
    "jdk.types.StackFrame": "method *Method, lineNumber int",
    "jdk.types.StackTrace": "truncated boolean, frames StackFrame[]",
    "jdk.JVMInformation": "jvmName String, jvmVersion String, jvmArguments String, pid long",
    "jdk.ExecutionSample": SAMPLE,
    "jdk.NativeMethodSample": SAMPLE,
    "profiler.WallClockSample": SAMPLE + ", samples int",
    "jdk.ObjectAllocationInNewTLAB": EVENT + ", objectClass *Class, tlabSize long",
    "jdk.ObjectAllocationSample": EVENT + ", objectClass *Class, weight long",
    "jdk.JavaMonitorEnter": EVENT + ", monitorClass *Class, duration long",
}


def varint(value):
    value &= 2**64 - 1
    out = bytearray()
    while value >= 0x80 and len(out) < 8:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def encode(*values):
    """Integers are varints, text is UTF-8, a list is an array, and bytes go as they are."""
    out = []
    for value in values:
        if isinstance(value, int):
            out.append(varint(value))
        elif isinstance(value, str):
            out.append(encode(3, len(value.encode()), value.encode()))
        elif isinstance(value, list):
            out.append(encode(len(value), *value))
        else:
            out.append(encode(*value) if isinstance(value, tuple) else value)
    return b"".join(out)


def record(*values):
    """Like the JDK, this pads the size to four bytes."""
    body = encode(*values)
    size = len(body) + 4
    return bytes(size >> shift & 0x7F | 0x80 * (shift < 21) for shift in (0, 7, 14, 21)) + body


class Chunk:
    """Types go by the last part of their name.  bytes() gives the chunk."""

    def __init__(self, types=None, start=START, frequency=10**9, first_id=2):
        self.types = {**TYPES, **(types or {})}
        self.ids = {name.split(".")[-1]: id for id, name in enumerate(self.types, first_id)}
        self.header = {"version": (2, 1), "start": start, "duration": 10**9, "ticks": 1000,
                       "frequency": frequency}
        self.pools = {}
        self.events = []

    def constant(self, type, *values):
        """Adds a constant, and returns its key."""
        pool = self.pools.setdefault(type, {})
        key = len(pool) + 1
        pool[key] = encode(*values)
        return key

    def java_class(self, name):
        return self.constant("Class", self.constant("Symbol", name))

    def method(self, class_name, name, descriptor="()V"):
        return self.constant("Method", self.java_class(class_name), self.constant("Symbol", name),
                             self.constant("Symbol", descriptor))

    def stack(self, *frames):
        """Frames are (method key, line), leaf first."""
        return self.constant("StackTrace", 0, list(frames))

    def event(self, type, *values):
        self.events.append(record(self.ids[type], *values))
        return self

    def metadata(self):
        strings = {}

        def element(tag, attributes, children=()):
            def index(text):
                return strings.setdefault(str(text), len(strings))
            return encode(index(tag), [(index(k), index(v)) for k, v in attributes.items()],
                          list(children))

        def field(declaration):
            name, type = declaration.split()
            attributes = {"name": name, "class": self.ids.get(type.strip("*[]"), 9999)}
            attributes |= {"constantPool": "true"} if type.startswith("*") else {}
            attributes |= {"dimension": 1} if type.endswith("[]") else {}
            return element("field", attributes, [element("annotation", {"class": 0})])

        root = element("root", {}, [element("metadata", {}, [
            element("class", {"name": name, "id": self.ids[name.split(".")[-1]]},
                    map(field, filter(None, fields.split(","))))
            for name, fields in self.types.items()])])
        return record(0, 0, 0, 1, list(strings), root)

    def checkpoints(self):
        """One for each pool, each with the distance back to the one before."""
        records = [record(1, 0, 0, 0, 0, [])]
        for type, pool in self.pools.items():
            records.append(record(1, 0, 0, -len(records[-1]), 0,
                                  [(self.ids.get(type, 9999), list(pool.items()))]))
        return records

    def __bytes__(self):
        head = b"".join(self.events)
        metadata = self.metadata()
        checkpoints = self.checkpoints()
        body = head + metadata + b"".join(checkpoints)
        size = 68 + len(body)
        header = self.header
        return struct.pack(
            ">4sHH7qI", b"FLR\0", *header["version"], size,
            header.get("pools", size - len(checkpoints[-1])),
            header.get("metadata", 68 + len(head)),
            header["start"], header["duration"], header["ticks"], header["frequency"], 1) + body


def everything(**options):
    """A small chunk with an event of each type."""
    chunk = Chunk(**options)
    main = chunk.constant("Thread", "os name", 77, "main", 1)
    run = chunk.method("com/example/App", "run")
    java = chunk.stack((chunk.method("java/util/HashMap", "get"), 556), (run, 10))
    native = chunk.stack((chunk.method("libc.so.6", "read", "()L;"), 0), (run, -1))
    sleeping = chunk.constant("ThreadState", "STATE_SLEEPING")
    chunk.event("JVMInformation", "VM", "17", "-Dpassword=x", 42)
    chunk.event("ExecutionSample", 3000, main, java, 0)
    chunk.event("ExecutionSample", 2000, main, native, 0)
    chunk.event("NativeMethodSample", 4000, main, native, 0)
    chunk.event("WallClockSample", 5000, main, native, sleeping, 9)
    chunk.event("ObjectAllocationSample", 6000, main, java, chunk.java_class("[B"), 4096)
    return chunk.event("JavaMonitorEnter", 7000, main, java, chunk.java_class("a/Lock"), 500)
