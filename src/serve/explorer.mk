# The explorer's page and queries, as the items of a C array: see explorer_files.c.

EXPLORER_FILES = $(sort $(wildcard src/serve/web/* src/serve/queries/*.sql \
	src/serve/queries/parts/*.sql src/svg/js/*.js) src/svg/svg.css)

src/serve/explorer_files.o: src/serve/explorer_files.inc

src/serve/explorer_files.inc: $(EXPLORER_FILES)
	@for file in $^; do \
		echo "{\"$${file#src}\", (const unsigned char[]){"; \
		cat $$file | $(C_BYTES); \
		echo '0}},'; \
	done >$@

clean: clean-explorer
.PHONY: clean-explorer
clean-explorer:
	rm -f src/serve/explorer_files.inc
