"""The output of perf script.

fixtures/perf/workers*.txt are one recording, printed with different options.
"""

import psycopg
import pytest
from notices import parse_notices
from paths import FIXTURES

# perf script -F comm | sort | uniq -c.  The kernel cut the last inside its "ö".
WORKERS = {
    "gc [old] 7: x": 4, "index worker 1": 3, "a 1 2.5: b:": 3, "#hash": 3, "cc1": 3,
    "[ET_NET 0]": 3, "abcdefghijklmn": 3,
}
CHAIN = "\n\t            1173 leaf+0x1a (/bin/app)\n\t            11ad main+0x20 (/bin/app)\n\n"


def query(db, select, data):
    """The rows of a query in which p is the profile that the data holds."""
    data = data.encode() if isinstance(data, str) else data
    return db.rows(f"SELECT q.* FROM profile_parse(%s) AS p, LATERAL ({select}) AS q", data)


def stacks(db, data, metric="samples"):
    rows = query(db, f"SELECT * FROM profile_stacks(p, '{metric}')", data)
    return {";".join(stack): weight for stack, weight in rows if weight}


def metrics(db, data):
    rows = query(db, "SELECT * FROM profile_metrics(p)", data)
    return {"*" * row.is_default + row.name: (row.total, row.unit) for row in rows}


def fixture(name):
    return (FIXTURES / "perf" / f"{name}.txt").read_bytes()


@pytest.mark.parametrize("options", ["", "-srcline", "-no-time", "-no-tid", "-bare", "-side-band"])
def test_any_choice_of_fields_gives_the_same_threads_and_stacks(db, options):
    data = fixture(f"workers{options}")
    threads = query(db, "SELECT thread_name, samples FROM profile_threads(p)", data)
    assert sorted(threads) == sorted(WORKERS.items())
    assert stacks(db, data) == {"start_thread;work;checksum": 22}


def test_one_line_a_record(db):
    data = fixture("workers-one-line")
    assert dict(query(db, "SELECT thread_name, samples FROM profile_threads(p)", data)) == WORKERS
    assert query(db, "SELECT name, module, self FROM profile_top(p)", data) == [
        ("checksum", "/srv/app/workers", 22 * 4000000)
    ]


def test_times_count_from_the_first_record(db):
    data = fixture("workers")
    samples = query(db, "SELECT * FROM profile_samples(p) ORDER BY offset_ns LIMIT 3", data)
    assert [sample.offset_ns for sample in samples] == [0, 3998000, 7999000]
    assert {(s.thread_id, s.sampled_at, s.weight) for s in samples} == {("28568", None, 4000000)}
    assert samples[0].labels == {"cpu": 1}
    [info] = query(db, "SELECT * FROM profile_info(p)", data)
    assert (info.format, info.started_at, info.has_timeline) == ("perf", None, True)


def test_times_are_exact_and_need_not_be_in_order(db):
    data = "a 1 1798199700.590168701: cycles:\nb 2 1798199700.590168700: cycles:\n"
    assert query(db, "SELECT thread_name, offset_ns FROM profile_samples(p) ORDER BY 1", data) == [
        ("a", 1), ("b", 0)
    ]


def test_source_lines(db):
    data = (
        "app 10001 1.000000: 1 cycles:\n"
        "\t            11b3 sum+0x1a\n  sum.h:6 (inlined)\n"
        "\t            11b3 checksum+0x1a (/bin/app)\n  app.c:7 (discriminator 3)\n"
        "\t            11c0 stripped+0x1 (/bin/app)\n  ??:0\n"
        "\t           891f5 start+0x305 (/lib/libc.so.6)\n  libc.so.6[891f5]\n"
        "\t           891f9 clone+0x10 (/lib/libc.so.6)\n  clone+16\n"
    )
    assert set(query(db, "SELECT name, file, line, module FROM profile_frames(p)", data)) == {
        ("sum", "sum.h", 6, "inlined"),
        ("checksum", "app.c", 7, "/bin/app"),
        ("stripped", None, None, "/bin/app"),
        ("start", None, None, "/lib/libc.so.6"),
        ("clone", None, None, "/lib/libc.so.6"),
    }


@pytest.mark.parametrize("command", ["app", *WORKERS, "dd", "42", "größe", "a;b", ":-1",
                                     "kworker/u8:2-events unbound 3"])
@pytest.mark.parametrize("fields, tid, period", [
    ("  812  1602.622205:        250 ", "812", 250),
    ("  800/812   [001]  1602.622205:        250 ", "812", 250),
    ("    800/812     [001] K      1602.622205123: ", "812", 1),
    ("   -1 [-01]  1602.622205: ", "-1", 1),
    ("4194303 [001]        250 ", "4194303", 250),
    ("  812        250 ", "812", 250),
    ("  800/812   ", "812", 1),
    ("  812 [001] U     2026-12-25 20:25:01.900902   746.433305:        250 ", "812", 250),
    ("  812 2026-12-25 20:25:01.900902123        250 ", "812", 250),
])
def test_optional_fields_after_any_command(db, command, fields, tid, period):
    data = f"# ========\n# cmdline : perf record\n#\n{command} {fields}cycles: {CHAIN}"
    assert query(db, "SELECT thread_name, thread_id, stack, weight FROM profile_samples(p)",
                 data) == [(command, tid, ["main", "leaf"], period)]


@pytest.mark.parametrize("heading, total", [
    ("app cycles:", 1), ("app        250 cycles:", 250), ("app [001] cycles:", 1),
    ("app         -1 cycles:", 1),
    ("cycles:", 1), (" 1602.622205:", 1), ("app 7 1.5: 250 cycles:", 250),
])
def test_sparse_headings(db, heading, total):
    assert query(db, "SELECT * FROM profile_stacks(p)", (heading + CHAIN) * 2) == [
        (["main", "leaf"], 2 * total)
    ]


@pytest.mark.parametrize("command", WORKERS)
@pytest.mark.parametrize("fields", ["cycles:", " 1602.622205:", "24141 cycles:"])
def test_sparse_one_line_records(db, command, fields):
    data = "".join(f"{c:>16} {fields}      555c3c1ca1b3 leaf\n" for c in ("app", command))
    assert set(query(db, "SELECT thread_name, stack[1], weight FROM profile_samples(p)", data)) == {
        ("app", "leaf", 1), (command, "leaf", 1)
    }


def test_a_renamed_thread_keeps_each_name(db):
    data = "perf-exec 7 1.0: cycles:\nsleep 7 2.0: cycles:\nsleep 7 3.0: cycles:\n"
    assert sorted(query(db, "SELECT * FROM profile_threads(p)", data)) == [
        ("7", "perf-exec", 1), ("7", "sleep", 2)
    ]


@pytest.mark.parametrize("event, name, unit", [
    ("cpu-clock:ppp", "cpu-clock", "nanoseconds"),
    ("task-clock/freq=99,call-graph=fp/u", "task-clock", "nanoseconds"),
    ("cycles:uhH", "cycles", "count"),
    ("page-faults/period=20/", "page-faults", "count"),
    ("cpu/cycles/P", "cpu/cycles/", "count"),
    ("cpu_core/event=0x3c/", "cpu_core/event=0x3c/", "count"),
    ("cpu/event=0x3c,period=20/", "cpu/event=0x3c,period=20/", "count"),
    ("sched:sched_switch", "sched:sched_switch", "count"),
    ("sched:sched_switch:k", "sched:sched_switch", "count"),
    ("samples", "period", "count"),
])
def test_event_names(db, event, name, unit):
    assert metrics(db, f"app 7 1.0: 20 {event}:{CHAIN}") == {
        f"*{name}": (20, unit), "samples": (1, "count")
    }


def test_a_clock_without_periods_counts(db):
    assert metrics(db, f"app 7 cpu-clock:{CHAIN}")["*cpu-clock"] == (1, "count")


def test_events_are_never_summed(db):
    records = [(10, "page-faults"), (200, "cycles:u"), (3000, "cycles:k"), (5, "page-faults")]
    data = "".join(f"app 7 1.0: {period} {event}:{CHAIN}" for period, event in records)
    assert metrics(db, data) == {
        "*page-faults": (15, "count"), "samples": (2, "count"),
        "cycles:u": (200, "count"), "cycles:k": (3000, "count"),
    }


def totals(db, *records):
    data = "".join(f"app 7 1.0: {period} {event}:{CHAIN}" for period, event in records)
    return {name: total for name, (total, _) in metrics(db, data).items()}


def test_the_event_with_the_most_records_is_the_default(db):
    assert totals(db, (1, "cycles:ppp"), *[(1000, "cycles:uppp")] * 9) == {
        "cycles:ppp": 1, "*cycles:uppp": 9000, "samples": 9}


@pytest.mark.parametrize("small, large, names", [
    ("cpu_atom/cycles:Pu/", "cpu_core/cycles:Pu/", "cpu_atom/cycles:Pu/ cpu_core/cycles:Pu/"),
    ("cpu_atom/cycles/ppu", "cpu_core/cycles/uppp", "cpu_atom/cycles/ cpu_core/cycles/"),
    ("cpu_lowpower/cycles,freq=9/", "cpu_core/cycles/P",
     "cpu_lowpower/cycles,freq=9/ cpu_core/cycles/"),
    ("armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/",
     "armv8_cortex_a53/cycles/ armv8_cortex_a72/cycles/"),
])
def test_one_event_on_two_kinds_of_core_is_one_measurement(db, small, large, names):
    records = [(5, "faults")] * 3 + [(1, small)] * 2 + [(1000, large)] * 2
    assert totals(db, *records) == {
        "*cycles": 2002, "samples": 4, "faults": 15, **dict(zip(names.split(), [2, 2000]))}


def test_a_run_on_one_kind_of_core_has_the_same_metric(db):
    assert totals(db, (7, "cpu_core/cycles/P")) == {
        "*cycles": 7, "cpu_core/cycles/": 7, "samples": 1}


def test_different_measurements_of_cores_are_not_summed(db):
    found = totals(db, (1, "cpu_core/cycles/u"), (20, "cpu_core/cycles/k"),
                   (300, "cpu_atom/cycles/k"), (4000, "cpu_atom/instructions/"),
                   (50000, "cpu_atom/instructions/p"))
    assert {name: total for name, total in found.items() if "/" not in name} == {
        "cycles:u": 1, "*cycles:k": 320, "samples": 2,
        "instructions": 4000, "instructions_10": 50000}


LOST = "Warning:\nProcessed 90 events and lost 2 chunks!\n\nCheck IO/CPU overload!\n\n"


@pytest.mark.parametrize("message", [
    LOST,
    "Warning:\n3 out of order events recorded.\n" + LOST,
    "Failed to open /tmp/perf-7.map, continuing without symbols\n",
])
@pytest.mark.parametrize("rest", [CHAIN, "            401136 f+0x1 (/bin/app)\n"])
def test_messages_of_perf_may_interrupt_at_any_byte(db, message, rest):
    clean = "".join(f"{'app':>16} 10001 {time}.000000:  20 cycles:{rest}" for time in (1, 2))
    files = [clean[:at] + message + clean[at:] for at in range(len(clean) + 1)]
    assert db.rows("SELECT f FROM unnest(%s::text[]) AS f"
                   " WHERE profile_parse(f) <> profile_parse(%s::text)", files, clean) == []


@pytest.mark.parametrize("message, count", [
    (LOST, "3 lines"),
    ("Warning:\n2 map information files for pre-existing threads were\nnot processed.\n",
     "3 lines"),
    ("/bin/app with build id 5e1f not found, continuing without symbols\n", "1 line"),
    ("[ perf record: Woken up 1 times to write data ]\n", "1 line"),
])
@pytest.mark.parametrize("options", ["", "-no-time", "-no-tid", "-bare", "-one-line"])
def test_messages_of_perf_are_counted(db, message, count, options):
    clean = fixture(f"workers{options}")
    for data in message.encode() + clean, clean + message.encode():
        assert db.value("SELECT profile_parse(%s) = profile_parse(%s)", data, clean)
        assert parse_notices(db, data) == [
            f"perf input: passed over {count} of perf's own messages"]
    assert parse_notices(db, clean) == []


def test_bytes_that_are_not_utf8_are_replaced(db):
    data = b"gr\xf6\xdfer 7 1.0: 100 cycles:\n\t 1173 caml\xadtotal (/bin/app)\n" * 3
    assert query(db, "SELECT thread_name, stack, weight FROM profile_samples(p)", data) == [
        ("gr\ufffd\ufffder", ["caml\ufffdtotal"], 100)] * 3
    assert parse_notices(db, data) == [
        "perf input: put U+FFFD for bytes that are not UTF-8 in 2 strings"]


@pytest.mark.parametrize("rest, stack", [
    ("syscalls:sys_enter_read: fd: 0x00000003, buf: 0x7ffe36f55f18" + CHAIN, "main;leaf"),
    ("raw_syscalls:sys_enter: NR 0 (3, 7ffe36f55f18, 340, 0, 0, 0)", ""),
    ("sched:sched_switch: prev_comm=a 1 2.5: b: prev_pid=7 ==> next_pid=8", ""),
    ("block:unplug: add 1", ""),
    ("sched:sched_switch: next_prio=120 ffffffff823e9b3e __schedule ([kernel.kallsyms])",
     "__schedule"),
    ("page-faults:     7f25ee5eb000 [unknown] (//anon)" + CHAIN, "main;leaf"),
    ("page-faults:     7f25ee5eb000 [unknown] (//anon)           401136 f (/bin/app)", "f"),
    ("cycles:            401136 f+0x1 (/bin/app) ilen: 3 insn: 48 01 c2", "f"),
    ("cycles:            401136 f(int)", "f(int)"),
    ("cycles: 401136 f (/bin/app)", "f"),
    ("           401136 Stub: f", "Stub: f"),
])
def test_what_follows_the_event(db, rest, stack):
    assert stacks(db, f"app 10001 [000] 1.000000: {rest}") == {stack: 1}


@pytest.mark.parametrize("indent", ["\t    ", "        ", ""])
@pytest.mark.parametrize("printed, name, module", [
    ("f+0x1a (inlined)", "f", "inlined"),
    ("f+0xffff018fd5dce000 ([JIT app cache])", "f", "[JIT app cache]"),
    ("La/B;::c->La/D;::e (/tmp/perf-1.map)", "La/B;::c->La/D;::e", "/tmp/perf-1.map"),
    ("F<int (int, int)>::operator() (/a b/c)", "F<int (int, int)>::operator()", "/a b/c"),
    ("(anonymous namespace)::f(int)", "(anonymous namespace)::f(int)", None),
    ("operator+ (/a (deleted))", "operator+", "/a (deleted)"),
    ("f+0x1 (/a)b/c+0x1173)", "f", "/a)b/c"),
    ("LazyCompile: /app.js:1 (/tmp/perf-1.map)", "LazyCompile: /app.js:1", "/tmp/perf-1.map"),
    ("f (/app.js:1) (/tmp/perf-1.map)", "f (/app.js:1)", "/tmp/perf-1.map"),
    ("memcpy@plt+0x0 (/bin/app)", "memcpy@plt", "/bin/app"),
    ("_ZN3foo3barEv (/bin/app)", "_ZN3foo3barEv", "/bin/app"),
    ("[unknown] ([unknown])", "[unknown]", "[unknown]"),
    ("(/bin/app)", "0x401136", "/bin/app"),
])
def test_symbols_are_verbatim(db, indent, printed, name, module):
    data = f"app 10001 1.000000: cycles:\n{indent}401136 {printed}"
    assert query(db, "SELECT name, module, self FROM profile_top(p)", data) == [(name, module, 1)]


def test_lines_that_are_no_samples(db):
    data = f"app 7 1.0: cycles:{CHAIN}PERF_RECORD_FINISHED_ROUND\n#note\napp 7 2.0: cycles:{CHAIN}"
    assert stacks(db, data) == {"main;leaf": 2}


# As perf's source prints them.
AFTER_THE_FRAME = [
    " ABI:2    AX:0x3f28c1    BX:0x7ffcd3c3a018 ", " ilen: 3 insn: 48 01 c2", " insn: 90",
    " 0x401136/0x401120/P/-/-/3/COND  0x401100/0x401130/M/X/-/0/CALL ",
    " f+0x6(/bin/app)/g+0x0(/bin/app)/P/-/-/0 ", "       1f3a40c18", "       1f3a40c18 4K 2M",
    " N/A", " \t IPC: 0.52 (13/25) ", " =>           401120 g+0x0 (/bin/app)",
]
WHOLE_LINES = [
    "PERF_RECORD_FINISHED_ROUND",
    "app 7 0.5: PERF_RECORD_NAMESPACES 7/7 - nr_namespaces: 7\n"
    "\t\t[0/net: 4/0xf0000000, 1/uts: 4/0xeffffffe, 2/ipc: 4/0xefffffff, 3/pid: 4/0xeffffffc, \n"
    "\t\t 4/user: 4/0xeffffffd, 5/mnt: 0/0, 6/cgroup: 4/0xeffffffb]",
    "app 7 0.5: PERF_RECORD_TEXT_POKE ffffffff81000000 f+0x4 old len 2 new len 2\n"
    "            Old bytes: 66 90\n            New bytes: eb 1c",
    " instruction trace error type 1 time 0.500000000 cpu 0 pid 7 tid 7 ip 0x4011 code 8: Lost",
    " instruction trace error type 1 time 0 cpu -1 pid 7 tid 7 ip 0 code 6: Trace doesn't match",
]
BELOW_A_RECORD = [
    "|12       \treturn add(x, 1.5): y;", "|13", "app 7 1.0: \tmetric:    0.52  insn per cycle",
    "\tleaf+12:\n\t0000000000401136\tinsn: 75 e8\t# PRED 3 cycles [3]\n"
    "\tmismatch of LBR data and executable\n\t... not reaching sample ...",
    "      BPF output: 0000: 68 69 00 00 00 00 00 00  hi......\n"
    "                  0008: 00 00 00 00              ....\n      BPF string: \"hi\"",
]


@pytest.mark.parametrize("extra", AFTER_THE_FRAME)
@pytest.mark.parametrize("frames, stack", [
    (CHAIN[:-1], "main;leaf"),
    ("            401136 leaf+0x1a (/bin/app)", "leaf"),
    ("            401136 leaf", "leaf"),
    ("            401136 leaf+0x1a (/bin/app)\n  app.c:12", "leaf"),
])
def test_fields_after_the_frame_change_nothing(db, frames, stack, extra):
    assert stacks(db, f"app 7 1.0: cycles:{frames}{extra}\n" * 2) == {stack: 2}


@pytest.mark.parametrize("before", [
    "    7ffe36f55f18", "               0", "      1e05080021 |OP LOAD|LVL L1 hit|SNP None",
    "    7ffe36f55f18 table{}              31"])
@pytest.mark.parametrize("library", ["", " (/bin/app)"])
def test_fields_before_the_frame_change_nothing(db, before, library):
    data = f"app 7 1.0: cycles: {before.format(library)}           401136 leaf{library}"
    assert stacks(db, data) == {"leaf": 1}


@pytest.mark.parametrize("lines", WHOLE_LINES + BELOW_A_RECORD)
def test_other_lines_change_nothing(db, lines):
    record = f"app 7 1.0: cycles:{CHAIN}"
    first = f"{lines}\n" * (lines in WHOLE_LINES)
    assert query(db, "SELECT p::text", f"{first}{record}{lines}\n{record}{lines}") == query(
        db, "SELECT p::text", record * 2)


def test_errors_of_an_instruction_trace_are_reported(db):
    assert parse_notices(db, f"{WHOLE_LINES[-1]}\napp 7 1.0: cycles:{CHAIN}".encode()) == [
        "perf input: passed over 1 line of perf's own messages"]


def test_a_recording_without_samples(db):
    assert metrics(db, "# ========\n# captured on : Fri\n# ========\n#\n") == {
        "*samples": (0, "count")
    }


def test_perf_data_gets_a_hint(db):
    with pytest.raises(psycopg.errors.FeatureNotSupported) as error:
        stacks(db, b"PERFILE2h\0\0\0\0\0\0\0\x90\0\0\0\0\0\0\0")
    assert "perf script" in error.value.diag.message_hint


@pytest.mark.parametrize("line, sqlstate, cause", [
    (b"Error:", "22P02", 'found "Error:"'),
    (b"Segmentation fault", "22P02", "expected a frame"),
    (b"app 7 99999999999.0: cycles:", "22P02", "time 99999999999.0 is out of range"),
    (b"app 7 1.0: 9223372036854775808 cycles:", "22P02", "period .* is out of range"),
    (b"\t 1173 a\0b (/bin/app)", "22021", "byte 0x00"),
])
def test_errors_name_the_line(db, line, sqlstate, cause):
    with pytest.raises(psycopg.Error, match=f"invalid perf input at line 5: .*{cause}") as error:
        stacks(db, f"app 7 1.0: cycles:{CHAIN}".encode() + line)
    assert error.value.sqlstate == sqlstate


def test_frames_need_a_heading(db):
    with pytest.raises(psycopg.Error, match="at line 2: a frame has no record's heading"):
        stacks(db, CHAIN)


def test_limits(db):
    assert stacks(db, "app 7 1.0: cycles:\n" + "\t1 f (x)\n" * 16384) == {
        ";".join(["f"] * 16384): 1
    }
    for data in ("app 7 1.0: cycles:\n" + "\t1 f (x)\n" * 16385,
                 "".join(f"app 7 1.0: event{i}:\n" for i in range(256))):
        with pytest.raises(psycopg.errors.ProgramLimitExceeded):
            stacks(db, data)


@pytest.mark.parametrize("line", [
    "            bash  1619 ", "  index worker 1  1619 ", " 1619 ", "            bash    3344481 ",
    "   3344481 ", " 1619    3344481 ", " 1619    3344481", "            bash  1619",
    "            bash  1619/1619     3344481 ", "            bash            401136",
    "           401136", "[001]    3344481 ",
])
def test_columns_without_a_time_or_an_event_are_not_folded_stacks(db, line):
    with pytest.raises(psycopg.DataError, match="invalid perf input at line 1"):
        stacks(db, f"{line}\n" * 3)


@pytest.mark.parametrize("text, total", [
    ("  main 3\n  work 4\n", 7), ("       main;work 3 \n", 3), (" 5\n", 5), ("7 3\n", 3),
    ("            main 3\nwork 4\n", 7)])
def test_indented_folded_stacks_are_still_folded(db, text, total):
    assert sum(stacks(db, text).values()) == total


@pytest.mark.parametrize("printed", [
    [0, 10, 9, 11, 10, 9], [0, 10, 19, 30, 40, 49], [7, 17, 26, 37, 47, 56],
], ids=["--deltatime", "--reltime", "neither"])
def test_relative_times(db, printed):
    text = "".join(f"app 7 0.{time:03}000: cycles:{CHAIN}" for time in printed)
    rows = query(db, "SELECT offset_ns / 1000000 AS ms FROM profile_samples(p)", text)
    assert [row.ms for row in rows] == [0, 10, 19, 30, 40, 49]
