"""What the SQL functions promise, in plain Python, for the property tests to compare with.

It follows the documented interface and shares no algorithm with the extension: a profile
is a list of samples, a call tree is nested dictionaries, and arithmetic is exact.
"""

import re
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction

Frame = namedtuple("Frame", "name file line column module in_app")
Sample = namedtuple("Sample", "thread thread_name offset stack weights trace_id labels")
# The columns by which a row names its frames.
Shown = namedtuple("Shown", "name file line module in_app", defaults=[None] * 4)

SECOND = 10**9
LONE_SAMPLE_WALL = 10_000_000
SAMPLE_KEYS = {"stack_id", "thread_id", "elapsed_since_start_ns", "timestamp", "trace_id"}


def read_frame(frame):
    return Frame(
        name=frame.get("function") or frame.get("instruction_addr") or "(anonymous)",
        file=frame.get("filename") or frame.get("abs_path"),
        line=frame.get("lineno"),
        column=frame.get("colno"),
        module=frame.get("module") or frame.get("package"),
        in_app=frame.get("in_app"),
    )


def sample_time(sample):
    """Nanoseconds: since the profile's start in version 1, since 1970 in version 2."""
    if "timestamp" in sample:
        return int(Fraction(str(sample["timestamp"])) * SECOND)
    return int(sample["elapsed_since_start_ns"])


def start_of(document):
    """Nanoseconds since 1970."""
    if document["version"] == "1":
        return int(datetime.fromisoformat(document["timestamp"]).timestamp()) * SECOND
    return min(map(sample_time, document["profile"]["samples"]), default=0)


def by_thread(document):
    """The document's own samples for each thread id, in order of time."""
    threads = defaultdict(list)
    for sample in sorted(document["profile"]["samples"], key=sample_time):
        threads[str(sample["thread_id"])].append(sample)
    return threads


def walls(times):
    gaps = [later - earlier for earlier, later in zip(times, times[1:])]
    return gaps + [sum(gaps) // len(gaps) if gaps else LONE_SAMPLE_WALL]


def read(*documents):
    """The samples of Sentry documents, thread after thread."""
    samples = []
    for document in documents:
        body = document["profile"]
        origin = 0 if document["version"] == "1" else start_of(document)
        transaction = document.get("transaction", {})
        for thread, own in by_thread(document).items():
            active = str(transaction.get("active_thread_id", thread)) == thread
            trace_id = transaction.get("trace_id") if active else None
            times = [sample_time(sample) - origin for sample in own]
            for sample, offset, wall in zip(own, times, walls(times)):
                indexes = reversed(body["stacks"][sample["stack_id"]])
                samples.append(Sample(
                    thread=thread,
                    thread_name=body["thread_metadata"].get(thread, {}).get("name"),
                    offset=offset,
                    stack=tuple(read_frame(body["frames"][index]) for index in indexes),
                    weights={"samples": 1, "wall": wall},
                    trace_id=sample.get("trace_id", trace_id),
                    labels={key: sample[key] for key in sample.keys() - SAMPLE_KEYS},
                ))
    return samples


def duration(document):
    return max((sample.offset + sample.weights["wall"] for sample in read(document)), default=0)


def total(samples, metric):
    return sum(sample.weights[metric] for sample in samples)


def names(stack):
    return tuple(frame.name for frame in stack)


def stacks(samples, metric):
    """The weight of each sequence of names that has any."""
    weights = Counter()
    for sample in samples:
        weights[names(sample.stack)] += sample.weights[metric]
    return +weights


def filtered(samples, thread=None, offsets=None, trace_id=None, labels=None,
             focus=None, ignore=None, hide=None, in_app=None):
    def has(stack, pattern):
        return any(re.search(pattern, frame.name) for frame in stack)

    def stays(frame):
        return not (hide and has([frame], hide) or in_app and frame.in_app is False)

    return [
        sample._replace(stack=tuple(filter(stays, sample.stack)))
        for sample in samples
        if (thread is None or thread in (sample.thread, sample.thread_name))
        and (offsets is None or sample.offset in offsets)
        and (trace_id is None or sample.trace_id == trace_id)
        and (labels is None or labels.items() <= sample.labels.items())
        and (focus is None or has(sample.stack, focus))
        and (ignore is None or not has(sample.stack, ignore))
    ]


class Grouping:
    """Which frames of these samples are the same under group_by, and how they are shown."""

    def __init__(self, samples, metric, group_by):
        self.metric, self.group_by = metric, group_by
        self.members = defaultdict(set)
        for sample in samples:
            for frame in sample.stack if sample.weights[metric] else ():
                self.members[self.key(frame)].add(frame)

    def key(self, frame):
        if self.group_by in ("name", "file", "module"):
            return getattr(frame, self.group_by)
        key = frame.name, frame.file, None if frame.file else frame.module
        if frame.name == "(anonymous)":
            return *key, frame.line, frame.column
        return (*key, frame.line) if self.group_by == "line" else key

    def shown(self, key):
        def agreed(column):
            values = {getattr(frame, column) for frame in self.members[key]}
            return values.pop() if len(values) == 1 else None

        shown = Shown(*map(agreed, Shown._fields))
        if self.group_by in ("file", "module"):
            return shown._replace(name=key or "(unknown)", line=None)
        anonymous = self.group_by == "function" and shown.name == "(anonymous)"
        return shown if anonymous or self.group_by == "line" else shown._replace(line=None)

    def paths(self, samples):
        """(keys from the root, weight) for each sample that has weight."""
        for sample in samples:
            keys = [self.key(frame) for frame in sample.stack]
            if self.group_by in ("file", "module"):
                keys = [key for i, key in enumerate(keys) if i == 0 or key != keys[i - 1]]
            if sample.weights[self.metric]:
                yield keys, sample.weights[self.metric]


@dataclass
class Node:
    """A box of a flame graph.  total and self have a number for each profile compared."""

    shown: Shown
    total: list
    self: list
    children: list = field(default_factory=list)
    start: int = 0
    key: object = None

    def unordered(self):
        """The subtree in a form that does not depend on the order of siblings."""
        children = sorted((child.unordered() for child in self.children), key=repr)
        return tuple(self.shown), self.total, self.self, children

    def in_time(self):
        """The subtrees below this one, in order, each with its start within its parent."""
        return [
            (tuple(child.shown), child.start - self.start, child.total, child.self, child.in_time())
            for child in self.children
        ]

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()


def call_tree(sides, metric, group_by, inverted=False):
    """The union of the call trees of some lists of samples."""
    grouping = Grouping(sum(sides, []), metric, group_by)
    root = Node(Shown("all"), [0] * len(sides), [0] * len(sides))
    for side, samples in enumerate(sides):
        for keys, weight in grouping.paths(samples):
            node = root
            node.total[side] += weight
            for key in reversed(keys) if inverted else keys:
                if all(child.key != key for child in node.children):
                    zeros = [0] * len(sides)
                    node.children.append(Node(grouping.shown(key), zeros, zeros[:], key=key))
                node = next(child for child in node.children if child.key == key)
                node.total[side] += weight
            node.self[side] += weight
    return root


def call_order(samples, metric, group_by):
    """For each thread, the tree in which only consecutive samples share boxes."""
    grouping = Grouping(samples, metric, group_by)
    threads = []
    for thread in {sample.thread for sample in samples}:
        root = Node(None, [0], [0])
        for keys, weight in grouping.paths(s for s in samples if s.thread == thread):
            now, node = root.total[0], root
            node.total[0] += weight
            for key in keys:
                last = node.children[-1] if node.children else None
                if not last or last.key != key or last.start + last.total[0] != now:
                    node.children.append(Node(grouping.shown(key), [0], [0], start=now, key=key))
                node = node.children[-1]
                node.total[0] += weight
            node.self[0] += weight
        threads.append(root)
    return threads


def top(sides, metric, group_by):
    """A childless Node for each function; recursion counts once in its total."""
    grouping = Grouping(sum(sides, []), metric, group_by)
    paths = [list(grouping.paths(samples)) for samples in sides]
    return [
        Node(
            grouping.shown(key),
            total=[sum(weight for keys, weight in side if key in keys) for side in paths],
            self=[sum(weight for keys, weight in side if keys[-1:] == [key]) for side in paths],
        )
        for key in grouping.members
    ]


def calls(samples, metric, group_by):
    """(caller, its file, callee, its file, total); a call counts once in a stack."""
    grouping = Grouping(samples, metric, group_by)
    totals = Counter()
    for keys, weight in grouping.paths(samples):
        for call in set(zip(keys, keys[1:])):
            totals[call] += weight
    return [
        (*grouping.shown(caller)[:2], *grouping.shown(callee)[:2], weight)
        for (caller, callee), weight in totals.items()
    ]


def scale(a, b, metric, scale_by):
    """The factor on side a, for two lists of documents, or None where there is none."""
    size = {
        "none": lambda documents: 1,
        "total": lambda documents: total(read(*documents), metric),
        "duration": lambda documents: sum(map(duration, documents)),
        "profiles": len,
    }[scale_by]
    return Fraction(size(b), size(a)) if size(a) else None


def status(total_a, total_b, scale):
    if total_a == 0 and total_b > 0:
        return "added"
    if total_b == 0 and total_a > 0:
        return "removed"
    if scale is None:
        return None
    delta = total_b - total_a * scale
    return "grown" if delta > 0 else "shrunk" if delta < 0 else "same"
