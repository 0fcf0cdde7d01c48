"""A made-up recording of any size, and its file in several formats.

Real profiles repeat themselves, so ten times as much of one is not ten times the
work.  Here everything grows together: functions, call-tree nodes, stacks and samples.
"""

import random
from collections.abc import Iterator

from fleet import Json, compact

DEPTH = 20
INTERVAL_US = 1000


class Recording:
    """A tree with as many nodes at each depth, and a sample on each, in random order.

    Recordings of one seed are the same tree, except that the share `moved` of its
    nodes have other parents.  Those of different seeds have no function in common.
    """

    def __init__(self, nodes: int, seed: int = 0, moved: float = 0) -> None:
        rng, mover = random.Random(seed), random.Random(seed + 1)
        width = nodes // DEPTH
        self.names = [f"module{seed:04}::function{f:06}" for f in range(2 * width)]
        self.files = [f"src/module{seed:04}/file{f // 20:05}.js" for f in range(2 * width)]
        self.functions: list[int] = []
        self.parents: list[int] = []  # -1 for the root
        for depth in range(DEPTH):
            self.functions += rng.sample(range(len(self.names)), width)
            above = range((depth - 1) * width, depth * width) if depth else [-1]
            self.parents += [
                mover.choice(above) if mover.random() < moved else parent
                for parent in rng.choices(above, k=width)
            ]
        self.samples = rng.sample(range(len(self.parents)), len(self.parents))

    def stack(self, node: int) -> Iterator[int]:
        """Functions, leaf first."""
        while node >= 0:
            yield self.functions[node]
            node = self.parents[node]

    def sentry(self) -> str:
        return compact({"version": "1", "timestamp": "2026-01-01T00:00:00Z", "profile": {
            "frames": [
                {"function": name, "filename": file} for name, file in zip(self.names, self.files)
            ],
            "stacks": [list(self.stack(node)) for node in range(len(self.parents))],
            "samples": [
                {"elapsed_since_start_ns": i * INTERVAL_US * 1000, "thread_id": 1, "stack_id": node}
                for i, node in enumerate(self.samples)
            ],
        }})

    def envelope(self) -> str:
        return f'{{}}\n{{"type":"profile"}}\n{self.sentry()}\n'

    def _v8_nodes(self) -> list[Json]:
        """The root has the id 1, and node n has n + 2."""
        root = {"id": 1, "callFrame": {"functionName": "(root)"}}
        return [root] + [
            {"id": node + 2, "parent": self.parents[node] + 2, "callFrame": {
                "functionName": self.names[function], "url": self.files[function],
                "lineNumber": function % 20, "columnNumber": 0,
            }}
            for node, function in enumerate(self.functions)
        ]

    def cpuprofile(self) -> str:
        return compact({
            "nodes": self._v8_nodes(),
            "startTime": 0,
            "endTime": INTERVAL_US * len(self.samples),
            "samples": [node + 2 for node in self.samples],
            "timeDeltas": [INTERVAL_US] * len(self.samples),
        })

    def chrome_trace(self) -> str:
        def event(name: str, ts: int, data: Json) -> Json:
            return {
                "name": name, "ph": "P", "pid": 1, "tid": 1, "id": "0x1", "ts": ts,
                "cat": "disabled-by-default-v8.cpu_profiler", "args": {"data": data},
            }

        nodes = self._v8_nodes()
        events = [event("Profile", 0, {"startTime": 0})]
        for start in range(0, len(nodes), 100):
            # A chunk's samples are of nodes that it or an earlier one has defined.
            chunk = nodes[start : start + 100]
            samples = [node["id"] for node in chunk if "parent" in node]
            events.append(event("ProfileChunk", start * INTERVAL_US, {
                "cpuProfile": {"nodes": chunk, "samples": samples},
                "timeDeltas": [INTERVAL_US] * len(samples),
            }))
        return compact({"traceEvents": events})

    def perf(self) -> str:
        lines = [f"\t{f * 64:16x} {name}+0x1a (/srv/app)\n" for f, name in enumerate(self.names)]
        return "".join(
            f"app 100 {1000 + i * INTERVAL_US / 1e6:.6f}: 1 cpu-clock:\n"
            f"{''.join(lines[function] for function in self.stack(node))}\n"
            for i, node in enumerate(self.samples)
        )

    def folded(self) -> str:
        return "".join(
            ";".join([self.names[function] for function in self.stack(node)][::-1]) + " 1\n"
            for node in self.samples
        )
