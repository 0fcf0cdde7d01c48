# The target "serve" has a fuzzer of its own, for the parsers of pgprofile serve without HTTP and
# the database.  Unlike the extension's parsers, they must not leak.

.PHONY: fuzz-target-serve

FUZZ_SERVE_MODULES = common/codec serve/counters serve/log serve/http/unpack \
	serve/delivery/batch serve/delivery/spool_file serve/delivery/sentry_items \
	serve/delivery/sentry_json serve/http/json_text serve/http/snappy
FUZZ_SERVE_SOURCES = $(FUZZ_SERVE_MODULES:%=src/pgprofile/%.c) test/fuzz/serve/target.c \
	$(filter-out src/pgprofile/serve/protocols/scrape%, \
		$(wildcard src/pgprofile/serve/protocols/*.c src/wire/*.c))
FUZZ_SERVE_DIR = build/fuzz/serve

$(FUZZ_SERVE_DIR)/fuzzer: $(FUZZ_SERVE_SOURCES) $(wildcard src/wire/*.h src/pgprofile/*/*.h \
		src/pgprofile/*/*/*.h)
	@mkdir -p $(@D)/corpus
	@echo "$(FUZZ_CC): $@"
	@$(FUZZ_CC) -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-Wno-ignored-attributes $(CPPFLAGS) -I$(includedir) -o $@ $(FUZZ_SERVE_SOURCES) \
		-L$(pkglibdir) -L$(libdir) -lpgfeutils -lpgcommon -lpgport -ljansson -lbrotlidec \
		-ldeflate -lsnappy -llzma -lzstd -lz -lm

fuzz-target-serve: $(FUZZ_SERVE_DIR)/fuzzer
	@PYTHONPATH=test/support $(TEST_PYTHON) test/fuzz/serve/seeds.py $(<D)/corpus
	@$< -max_len=4096 -timeout=10 -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(<D)/ \
		$(<D)/corpus 2>$(<D)/log || { tail -n 60 $(<D)/log; exit 1; }
	@echo "serve: $$(grep '^Done' $(<D)/log)"

FUZZ_TARGETS += serve
