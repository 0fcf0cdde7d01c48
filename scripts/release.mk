# What a release needs: the source archive, the Debian package, and the checks that
# they install and that every supported PostgreSQL works.  See docs/internals/development.md.

.PHONY: dist deb test-install test-versions

# Not VERSION, which PGXS sets to PostgreSQL's.
RELEASE_VERSION = $(shell sed -n '1s/.*(\(.*\)-.*).*/\1/p' debian/changelog)
RELEASE = $(EXTENSION)-$(RELEASE_VERSION)
ARCHIVE = build/$(RELEASE).tar.gz

# From the last commit, so that no stray file gets in.
dist:
	@mkdir -p build
	git archive --prefix=$(RELEASE)/ -o $(ARCHIVE) HEAD

deb: deb-deps dist
	rm -rf build/deb
	mkdir build/deb
	tar -xzf $(ARCHIVE) -C build/deb
	cd build/deb/$(RELEASE) && \
		major=$$($(PG_CONFIG) --version | grep -Eo '[0-9]+' | head -n 1) && \
		sed "s/PGVERSION/$$major/" debian/control.in >debian/control && \
		MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	@ls build/deb/*.deb

# A package can be built only for a PostgreSQL that is itself Debian's.  Where there is
# no PostgreSQL yet, Debian's is about to be installed.
IS_DEBIAN = $(if $(filter-out /usr/lib/postgresql/%,$(bindir)),,yes)

test-install: test-deps dist $(if $(IS_DEBIAN),deb)
	$(TEST_PYTHON) scripts/test-install $(RELEASE_VERSION) $(ARCHIVE) \
		$(if $(IS_DEBIAN),build/deb/postgresql-*-profile_*.deb)

# Debian's PostgreSQL of a version where its server is installed, and otherwise conda-forge's.
bindir_of = $(or $(patsubst %/postgres,%,$(wildcard /usr/lib/postgresql/$(1)/bin/postgres)), \
	$$(scripts/conda-env postgresql=$(1))/bin)

PG_VERSIONS ?= 15 16 17 18
PG_CONFIGS ?= $(foreach version,$(PG_VERSIONS),$(call bindir_of,$(version))/pg_config)
PG_TESTS ?= test-sql

test-versions:
	@set -e; for pg_config in $(PG_CONFIGS); do \
		$$pg_config --version; \
		$(MAKE) --no-print-directory $(PG_TESTS) PG_CONFIG=$$pg_config; \
	done
