"""Writes small Sentry documents."""

import json


def one_frame_stacks(frames, samples, gap_ms=10):
    """A document with a stack for each frame, and a sample for each (thread, frame)."""
    return json.dumps({
        "frames": frames,
        "stacks": [[i] for i in range(len(frames))],
        "samples": [
            {"thread_id": thread, "stack_id": frame, "elapsed_since_start_ns": i * gap_ms * 10**6}
            for i, (thread, frame) in enumerate(samples)
        ],
    })


def document(*stacks):
    """A profile with a sample of each stack.  A frame is (name [, file [, module]])."""
    frames = [frame for stack in stacks for frame in stack]
    numbers = {frame: n for n, frame in enumerate(frames)}
    return json.dumps({"profile": {
        "frames": [
            {key: value for key, value in zip(("function", "filename", "module"), frame) if value}
            for frame in frames
        ],
        "stacks": [[numbers[frame] for frame in reversed(stack)] for stack in stacks],
        "samples": [
            {"stack_id": i, "thread_id": 1, "elapsed_since_start_ns": i} for i in range(len(stacks))
        ],
    }})
