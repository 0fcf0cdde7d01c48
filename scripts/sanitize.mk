# Tests with the extension and the client under ASan and UBSan, and with the server under
# ThreadSanitizer.  See docs/internals/development.md.

.PHONY: sanitize sanitize-sql sanitize-python sanitize-threads

# Not the tests with real agents, which are slow to start and send nothing new.
without_agents = $(filter-out %_live.py,$(wildcard $(1)))

# Not the tests that measure time or memory, which the sanitizers multiply.
SANITIZE_TESTS = test/values/test_format1.py test/values/test_receive.py test/values/test_lazy.py \
	test/values/test_symbols.py test/values/test_symbols_forms.py test/values/test_symbols_runs.py \
	$(call without_agents,test/serve/test_serve_*.py)

THREAD_TESTS = $(call without_agents,test/serve/test_*.py)

sanitize: sanitize-sql sanitize-python

sanitize-sql: deps
	scripts/with-server --sanitize $(INSTALLCHECK)

sanitize-python: test-deps
	scripts/with-server --sanitize $(PYTEST) $(SANITIZE_TESTS) $(PYTEST_ARGS)

sanitize-threads: test-deps
	scripts/with-server --sanitize-threads $(PYTEST) $(THREAD_TESTS) $(PYTEST_ARGS)
