"""Random Sentry documents for the property tests.

Values come from small pools, so that frames collide in some fields and differ in others,
stacks share prefixes and recurse, and times repeat: that is where the faults are.
"""

from hypothesis import strategies as st

EPOCH = 1_700_000_000
NAMES = ["a", "b", "ab", "B", "é", 'x;"y\\']
FILES = ["a.py", "lib/b.py"]
THREADS = ["1", "2", "18446744073709551615"]
TRACE_IDS = ["a" * 32, "b" * 32]

metrics = st.sampled_from(["samples", "wall"])
groupings = st.sampled_from(["function", "name", "line", "file", "module"])

# JSON whose numbers and strings jsonb keeps as they are.
json_text = st.text(st.characters(min_codepoint=1, blacklist_categories=["Cs"]), max_size=5)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(0.25) | json_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(json_text, inner, max_size=3),
    max_leaves=5,
)

ABSENT = ...
FRAME_FIELDS = {
    "function": NAMES[:2] * 2 + NAMES + ["", ABSENT, ABSENT],
    "filename": [ABSENT, ABSENT, *FILES],
    "abs_path": [ABSENT, ABSENT, "/srv/a.py", "/srv/lib/b.py"],
    "module": [ABSENT, ABSENT, "a", "lib.b"],
    "package": [ABSENT, ABSENT, ABSENT, "libc.so"],
    "lineno": [ABSENT, None, 1, 2, 2**31 - 1],
    "colno": [ABSENT, ABSENT, 1, 7],
    "in_app": [ABSENT, None, True, False],
    "instruction_addr": [ABSENT, ABSENT, ABSENT, "0x1f"],
    "data": [ABSENT, ABSENT, ABSENT, {"symbolicated": [True]}],
}
SAMPLE_FIELDS = {
    "thread_id": THREADS + [1, 1],
    "trace_id": [ABSENT, ABSENT, ABSENT, *TRACE_IDS],
    "queue_address": [ABSENT, ABSENT, "0x1", "0x2"],
}
METADATA_FIELDS = {
    "event_id": [ABSENT, "1" * 32, "2" * 32],
    "profiler_id": [ABSENT, ABSENT, "3" * 32, "4" * 32],
    "release": ["1.0", "1.1"],
    "platform": ["python"],
}
TRANSACTION_FIELDS = {"trace_id": TRACE_IDS, "active_thread_id": [ABSENT, "1", 2]}


def pick(random, fields):
    picked = {key: random.choice(values) for key, values in fields.items()}
    return {key: value for key, value in picked.items() if value is not ABSENT}


@st.composite
def documents(draw, max_samples=40, same_times=True):
    """A document of version 1 or 2.

    Hypothesis draws its shape, and so can shrink that.  The details come from a seed,
    since drawing each would make the tests ten times slower.
    """
    random = draw(st.randoms(use_true_random=True))
    version = draw(st.sampled_from("12"))
    frame_count, stack_count, depth = (draw(st.sampled_from([1, 2, 4, 6, 9])) for _ in range(3))
    sample_count = draw(st.sampled_from([0, 1, 2, 5, *range(10, max_samples + 1, 5)]))

    frames = [pick(random, FRAME_FIELDS) for _ in range(frame_count)]
    frames[-1] = {**frames[0], **pick(random, dict(random.sample(list(FRAME_FIELDS.items()), 2)))}
    stacks = [[]]
    for _ in range(stack_count):
        callers = random.choice(stacks)[random.randrange(3):]
        stacks.append(random.choices(range(frame_count), k=random.randint(1, depth)) + callers)

    document = {"version": version, **pick(random, METADATA_FIELDS)}
    start = random.randrange(3)
    if version == "1":
        document["timestamp"] = f"2023-11-14T22:13:2{start}+00:00"
        if random.random() < 0.5:
            document["transaction"] = pick(random, TRANSACTION_FIELDS)
    samples = []
    choose = random.choices if same_times else random.sample
    for milliseconds in choose(range(2 * max_samples), k=sample_count):
        sample = {"stack_id": random.randrange(len(stacks)), **pick(random, SAMPLE_FIELDS)}
        if version == "1":
            sample["elapsed_since_start_ns"] = random.choice([int, str])(milliseconds * 1_000_000)
        else:
            sample["timestamp"] = float(f"{EPOCH + start}.{milliseconds:03}")
        samples.append(sample)
    document["profile"] = {
        "frames": frames,
        "stacks": stacks,
        "samples": samples,
        "thread_metadata": {"1": {"name": "main", "priority": 31}, "9": {"name": "idle"}},
    }
    return document


def document_lists(min_size=1):
    return st.lists(documents(max_samples=20), min_size=min_size, max_size=4)
