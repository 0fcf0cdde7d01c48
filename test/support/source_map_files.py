"""Writes a small source map, and profiles of its bundle."""

import json

DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


def digits(code):
    return DIGITS[code] if code < 32 else DIGITS[code % 32 + 32] + digits(code // 32)


def vlq(number):
    return digits(abs(number) * 2 + (number < 0))


def segments(*differences):
    return ",".join("".join(map(vlq, fields)) for fields in differences)


def source_map(**members):
    """For "function n(t){...}" at column 300, which was "function total" on line 5."""
    return {"version": 3, "sources": ["../src/a.ts"], "names": ["total"],
            "mappings": segments([300, 0, 4, 0], [9, 0, 0, 9, 0], [2, 0, 0, 6], [20]), **members}


def frame(url="https://cdn.example/js/app.js?v=3", **fields):
    return {"function": "n", "abs_path": url, "lineno": 1, "colno": 311, **fields}


def sentry(*frames, debug_id=None, **meta):
    if debug_id:
        meta["debug_meta"] = {"images": [
            7, {"type": "sourcemap", "code_file": frames[0]["abs_path"], "debug_id": debug_id}]}
    return json.dumps({"version": "2", **meta, "profile": {
        "frames": frames, "stacks": [[i] for i in range(len(frames))], "thread_metadata": {},
        "samples": [{"stack_id": i, "thread_id": "1", "timestamp": 1.0 + i}
                    for i in range(len(frames))]}})
