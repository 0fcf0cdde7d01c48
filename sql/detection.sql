-- profile_parse tells formats apart by their content.

-- JSON goes by its keys, wherever they stand.
SELECT format, document
FROM unnest(ARRAY[
  '{"version": "1", "profile": {"samples": [], "stacks": [], "frames": []}}',
  '{"samples": [], "stacks": [], "frames": []}',
  '{"samples": [], "title": {"frames": 1}, "nodes": []}',
  '{"profile": {"samples": [], "nodes": []}}',
  ' [ { "name": "Profile", "ph": "P" } ]',
  '{"metadata": {"nodes": 1}, "traceEvents": [{"name": "Profile", "ph": "P"}]}',
  '{"name": "x", "shared": {"frames": []}, "profiles": []}']) AS document,
  profile_info(profile_parse(document));

-- Text may begin with a bracket without being JSON.
SELECT format, document
FROM unnest(ARRAY[
  '[unknown];main 3',
  '{main};{closure} 3',
  '[];main 3',
  '[{closure}];main 3',
  '[ET_NET 0] 4021 [002] 81.5: 1 cycles: 4005d6 main+0x6 (/bin/server)']) AS document,
  profile_info(profile_parse(document));

-- A pprof file may begin with a newline's byte.
SELECT format FROM profile_info(profile_parse(
  '\x0a04080110023200320773616d706c65733205636f756e74'::bytea));

-- "a;b 1", as it may have been saved.
SELECT saved, profile_parse(data::bytea) = profile_parse('a;b 1') AS same
FROM (VALUES ('UTF-8 with a mark', '\xefbbbf613b622031'),
             ('UTF-16LE', '\xfffe61003b00620020003100'),
             ('UTF-16BE', '\xfeff0061003b006200200031'),
             ('gzip', '\x1f8b08000000000000034bb44e5230040096ed53ca05000000')) AS v (saved, data);
SELECT profile_parse(substr('\x1f8b08000000000000034bb44e5230040096ed53ca05000000'::bytea, 1, 14));
SELECT profile_parse('\xfffe610000d8'::bytea);
SELECT profile_parse('{"title": "caf'::bytea || '\xe9'::bytea || '", "nodes": []}'::bytea);

-- A format's name overrides detection.
SELECT * FROM profile_stacks(profile_parse('{"a"};b 1', 'folded'));
SELECT profile_parse('{"nodes": []}', 'chrome_trace');
SELECT profile_parse('a;b 1', 'flamegraph');

-- What is not one profile.
SELECT profile_parse('');
SELECT profile_parse(E' \r\n');
SELECT profile_parse('<html>Bad gateway</html>');
SELECT profile_parse('{"message": "not found"}');
SELECT profile_parse('{}');
SELECT profile_parse('{"version": "1", "release": ');
SELECT profile_parse(E'{"nodes": []}\r\n\r\n{"nodes": []}\r\n');
SELECT profile_parse('PERFILE2'::bytea || decode(rpad('68', 192, '0'), 'hex'));
SELECT profile_parse('{"platform": "android", "sampled_profile": "KnZlcnNpb24"}');
SELECT profile_parse('{"platform": "android", "profile": "KnZlcnNpb24"}');
