# Trying, testing and checking the extension.  Each target installs the packages it
# lacks, and uses a throwaway server and no other.  See docs/internals/development.md.

.PHONY: deps deb-deps test-deps lint-deps demo psql serve lint lint-c lint-js format
.PHONY: test test-sql test-python test-corpus

# Debian's Python modules belong to this interpreter, which need not be first on PATH.
TEST_PYTHON ?= /usr/bin/python3

JOBS ?= $(shell nproc 2>/dev/null || echo 1)

# There are more processes than cores, since the server's tests mostly wait for its timers.
# A file's tests share their fixtures, so they stay in one process.
PYTEST = $(TEST_PYTHON) -m pytest --numprocesses=$$((2 * $(JOBS) - 1)) --maxprocesses=4 \
	--dist=loadfile

INSTALLCHECK = $(MAKE) --no-print-directory installcheck || \
	{ head -n 200 regression.diffs; exit 1; }

deps:
	@scripts/install-packages server

deb-deps test-deps lint-deps: %-deps:
	@scripts/install-packages server $*

demo: deps
	@scripts/with-server psql -Xq -v ON_ERROR_STOP=1 -f examples/demo-load.sql -f examples/demo.sql

psql: deps
	@scripts/with-server sh -c 'psql -Xq -v ON_ERROR_STOP=1 -f examples/demo-load.sql && \
		echo "Try: SELECT * FROM profile_top((SELECT profile_merge(p) FROM profiles)) LIMIT 10;" && \
		exec psql'

serve: deps
	@scripts/with-server sh -c 'psql -Xq -v ON_ERROR_STOP=1 \
		-f examples/demo-load.sql -f examples/demo-store.sql && \
		exec pgprofile serve --store=demo --spool="$$PGHOST/spool" "$$@"' serve $(SERVE_ARGS)

test: test-sql test-python test-corpus

test-sql: deps
	scripts/with-server $(INSTALLCHECK)

test-python: test-deps
	scripts/with-server $(PYTEST) $(PYTEST_ARGS)

test-corpus: deps
ifneq ($(wildcard ../shared/check-corpus),)
	scripts/with-server ../shared/check-corpus
endif

# Scripts without a suffix are known by their first line.
sources = $(sort $(shell find $(wildcard .ci bench debian examples scripts src test) \
	-name node_modules -prune -o -type f \( $(1) \) -print))
scripts_for = $(shell awk 'FNR == 1 && /^.!.*$(1)$$/ { print FILENAME } { nextfile }' \
	$(call sources,! -name '*.*'))
C_FILES = $(call sources,-name '*.[ch]' -o -name '*.cc')
PYTHON_FILES = $(call sources,-name '*.py') $(call scripts_for,python3)
SHELL_FILES = $(call sources,-name '*.sh') $(call scripts_for,sh)

format: lint-deps
	clang-format -i $(C_FILES)

# A new make, since PGXS may have been installed only just now.
lint: lint-deps
	clang-format --dry-run --Werror $(C_FILES)
	scripts/check-includes src
	flake8 $(PYTHON_FILES)
	mypy $(filter-out test/%,$(PYTHON_FILES))
	shellcheck $(SHELL_FILES)
	@$(MAKE) --no-print-directory --keep-going -j$(JOBS) lint-js lint-c

lint-js:
	npx --yes eslint@9.9.1 --config scripts/eslint.config.mjs $(call sources,-name '*.js')
	npx --yes --package typescript@5.6.3 tsc --project scripts/tsconfig.json

lint-c: $(patsubst %,build/lint/%.ok,$(filter %.c,$(C_FILES)))

# As system headers, PostgreSQL's own code and macros are not held to our checks.
LINT_CPPFLAGS = -isystem $(includedir_server) -isystem $(includedir) $(CPPFLAGS)

build/lint/%.ok: % $(filter %.h,$(C_FILES)) .clang-tidy | all
	@echo "cc -Werror, clang-tidy: $<"
	@$(CC) $(CFLAGS) -Wextra -Wno-unused-parameter -Wno-sign-compare \
		-Wno-missing-field-initializers -Werror $(LINT_CPPFLAGS) -c -o /dev/null $<
	@clang-tidy --quiet $< -- -Wall -fno-caret-diagnostics $(LINT_CPPFLAGS)
	@mkdir -p $(@D) && touch $@
