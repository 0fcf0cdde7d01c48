# The explorer's page and queries, as the items of a C array: see files.c.

EXPLORER = src/pgprofile/serve/explorer
EXPLORER_FILES = $(sort $(wildcard $(EXPLORER)/web/* $(EXPLORER)/queries/*.sql \
	$(EXPLORER)/queries/parts/*.sql $(EXPLORER)/queries/parts/shards/*.sql \
	src/svg/js/*.js) src/svg/svg.css)

$(EXPLORER)/files.o: $(EXPLORER)/files.inc

$(EXPLORER)/files.inc: $(EXPLORER_FILES)
	@for file in $^; do \
		echo "{\"$${file#src}\", (const unsigned char[]){"; \
		cat $$file | $(C_BYTES); \
		echo '0}},'; \
	done >$@

clean: clean-explorer
.PHONY: clean-explorer
clean-explorer:
	rm -f $(EXPLORER)/files.inc
