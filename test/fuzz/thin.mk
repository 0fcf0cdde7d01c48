# The seeds of the targets "symbols" and "thin" are made from those of the decoder.

.PHONY: fuzz-shared-seeds

fuzz-shared-seeds: fuzz-seeds
	@FUZZ_TARGET=thin FUZZ_SAVE_VALUES=$(FUZZ_DIR)/seeds $(FUZZ_DIR)/fuzzer \
		$(FUZZ_DIR)/seeds/*.value \
		2>$(FUZZ_DIR)/seeds.log || { tail -n 60 $(FUZZ_DIR)/seeds.log; exit 1; }

fuzz-target-symbols fuzz-target-thin: fuzz-shared-seeds
