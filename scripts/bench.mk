# The benchmark.  See docs/reference/benchmarks.md; BENCH_ARGS=--help lists its options.

.PHONY: bench bench-record

# Debian has no DuckDB.
BENCH_PYTHON ?= $$(scripts/conda-env python-duckdb numpy psycopg)/bin/python
RECORD_ARGS ?= build/recorded

bench: deps
	@scripts/install-packages binutils golang-go=go perl nodejs=node npm=npm
	@python=$(BENCH_PYTHON) && PYTHONPATH=scripts $$python bench/run.py $(BENCH_ARGS)

bench-record:
	@scripts/install-packages python3 golang-go=go linux-perf=perf
	@PYTHONPATH=scripts python3 bench/record.py $(RECORD_ARGS)
