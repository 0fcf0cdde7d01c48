# The benchmark.  See docs/reference/benchmarks.md; BENCH_ARGS=--help lists its options.

.PHONY: bench

# Debian has no DuckDB.
BENCH_PYTHON ?= $$(scripts/conda-env python-duckdb psycopg)/bin/python

bench: deps
	@scripts/install-packages golang-go=go perl
	@python=$(BENCH_PYTHON) && PYTHONPATH=scripts $$python bench/run.py $(BENCH_ARGS)
