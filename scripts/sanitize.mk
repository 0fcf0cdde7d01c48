# Tests with the extension and the client under ASan and UBSan.  See docs/internals/development.md.

.PHONY: sanitize sanitize-sql sanitize-python

# Not the tests that measure time or memory, which the sanitizers multiply.
SANITIZE_TESTS = test/values/test_format1.py test/values/test_receive.py test/values/test_lazy.py \
	test/values/test_symbols.py test/values/test_symbols_forms.py test/values/test_symbols_runs.py

sanitize: sanitize-sql sanitize-python

sanitize-sql: deps
	scripts/with-server --sanitize $(INSTALLCHECK)

sanitize-python: test-deps
	scripts/with-server --sanitize $(PYTEST) $(SANITIZE_TESTS) $(PYTEST_ARGS)
