-- The output of "perf script": a heading for each record, then its frames.
CREATE TABLE recorded AS SELECT profile_parse($$
# hostname : build
index worker 1  9308 [000]  1428.100000:    2000000 cpu-clock:ppp:
            68a8 core::fmt::write+0x77 (inlined)
            4ec4 main+0x165 (/srv/indexer)

gc [old] 7: x  9309 [001]  1428.101000:    1000000 cpu-clock:ppp:
            20b7 sweep(Heap&, int)+0x4 (/srv/libgc.so)
            4ec4 main+0x1a0 (/srv/indexer)

index worker 1  9308 [000]  1428.102500:         20 page-faults/period=20/:
            4ec4 main+0x165 (/srv/indexer)
$$) AS p;

-- Each event is a metric, weighted by period; samples counts the most frequent.
SELECT m.* FROM recorded, profile_metrics(p) AS m ORDER BY name;
SELECT s.* FROM recorded, profile_stacks(p) AS s ORDER BY weight;
SELECT s.* FROM recorded, profile_stacks(p, 'page-faults') AS s;

-- A name has no offset, and the library is the module.
SELECT name, module FROM recorded, profile_frames(p) ORDER BY name;

-- The command names the thread.  Time counts from the first record.
SELECT thread_id, thread_name, offset_ns, sampled_at, labels
FROM recorded, profile_samples(p) ORDER BY offset_ns;

-- To have the command at the root of each stack, put it there.
SELECT profile_to_folded(profile_tag_root(p, 'thread'), 'samples') FROM recorded;

-- Recorded without -g, a record is one line.
SELECT * FROM profile_stacks(profile_parse($$
             cc1 39654 19115.489713:        100 cycles:u:      7fa68b1f2d84 lex+0x4 (/bin/cc1)
             cc1 39654 19115.489719:        200 cycles:u:      7fa68b1f2d99 lex+0x19 (/bin/cc1)
$$));

-- perf's own messages are passed over, but no other stray line.
SELECT profile_total(profile_parse(E'cc1 39654 1.0: cycles:\nProcessed 9 events and lost 1 chunks!'));
SELECT profile_parse(E'cc1 39654 1.0: cycles:\nSegmentation fault');
SELECT profile_parse('PERFILE2');

DROP TABLE recorded;
