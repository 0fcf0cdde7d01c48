# Fuzzing the readers and the decoder with libFuzzer, under ASan and UBSan, without a
# server.  See docs/internals/fuzzing.md.

.PHONY: fuzz fuzz-smoke fuzz-deps fuzz-seeds

FUZZ_TARGETS = sentry envelope cpuprofile chrome_trace perf folded pprof speedscope jfr \
	otlp firefox detect stored \
	$(patsubst test/fuzz/target_%.c,%,$(wildcard test/fuzz/target_*.c))
FUZZ_SECONDS = 300

FUZZ_DIR = build/fuzz
FUZZ_CC = clang
FUZZ_CFLAGS = -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-Wno-ignored-attributes -DUSE_ASSERT_CHECKING -include test/fuzz/small_limits.h

# An input is a few kB and the limits are lowered, so these are far more than linear.
FUZZ_OPTIONS = -max_len=4096 -timeout=10 -malloc_limit_mb=256 -entropic_scale_per_exec_time=1

FUZZ_SOURCES = $(filter-out src/pg/%,$(SOURCES)) src/pg/datum/validate.c $(wildcard test/fuzz/*.c)
FUZZ_LIBS = -lpgcommon -lpgport -lzstd -lz -lm

# A target that needs more adds to FUZZ_SOURCES and FUZZ_LIBS in a file of its own.
include $(wildcard test/fuzz/*.mk)

$(FUZZ_DIR)/%.o: %.c $(HEADER_FILES) $(wildcard test/fuzz/*.h) | $(SVG_ASSETS)
	@mkdir -p $(@D)
	@echo "$(FUZZ_CC): $<"
	@$(FUZZ_CC) $(FUZZ_CFLAGS) $(CPPFLAGS) -c -o $@ $<

# Coverage of the stand-in for the server would only slow the fuzzer down.
$(FUZZ_DIR)/test/fuzz/server.o: FUZZ_CFLAGS += -fno-sanitize=fuzzer

$(FUZZ_DIR)/fuzzer: $(FUZZ_SOURCES:%.c=$(FUZZ_DIR)/%.o)
	@$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $^ -L$(pkglibdir) -L$(libdir) $(FUZZ_LIBS)

fuzz-deps:
	@scripts/install-packages server test clang libclang-rt-dev

# What the readers make of their seeds is a seed too, for the decoder and the text form.
fuzz-seeds: $(FUZZ_DIR)/fuzzer
	@rm -rf $(FUZZ_DIR)/seeds
	@mkdir -p $(FUZZ_DIR)/seeds
	@PYTHONPATH=test/support $(TEST_PYTHON) test/fuzz/seeds.py $(FUZZ_DIR)/seeds $(FUZZ_DIR)/dictionary
	@FUZZ_TARGET=detect FUZZ_SAVE_VALUES=$(FUZZ_DIR)/seeds $< $(FUZZ_DIR)/seeds/* \
		2>$(FUZZ_DIR)/seeds.log || { tail -n 60 $(FUZZ_DIR)/seeds.log; exit 1; }

# A target's corpus is kept, so that the next run goes on from it.
fuzz-target-%: fuzz-seeds
	@mkdir -p $(FUZZ_DIR)/corpus/$*
	@FUZZ_TARGET=$* $(FUZZ_DIR)/fuzzer $(FUZZ_OPTIONS) -max_total_time=$(FUZZ_SECONDS) \
		-dict=$(FUZZ_DIR)/dictionary -artifact_prefix=$(FUZZ_DIR)/$*- $(FUZZ_DIR)/corpus/$* \
		$(FUZZ_DIR)/seeds \
		2>$(FUZZ_DIR)/$*.log || { tail -n 60 $(FUZZ_DIR)/$*.log; exit 1; }
	@echo "$*: $$(grep '^Done' $(FUZZ_DIR)/$*.log)"

# A new make, since PGXS may have been installed only just now.
fuzz: fuzz-deps
	@$(MAKE) --no-print-directory --keep-going -j$(JOBS) $(FUZZ_TARGETS:%=fuzz-target-%)

fuzz-smoke:
	@$(MAKE) --no-print-directory fuzz FUZZ_SECONDS=3
