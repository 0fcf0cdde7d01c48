EXTENSION = profile
MODULE_big = profile
SOURCES = $(filter-out src/pgprofile/%,$(wildcard src/*/*.c src/*/*/*.c))
HEADER_FILES = $(filter-out src/pgprofile/%,$(wildcard src/*/*.h src/*/*/*.h))
OBJS = $(SOURCES:.c=.o)
REGRESS = $(filter-out profile--%,$(basename $(notdir $(sort $(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=profile --encoding=UTF8 --no-locale

PG_CPPFLAGS = -Isrc
PG_CFLAGS = -Wno-declaration-after-statement -fvisibility=hidden
SHLIB_LINK = -lzstd -lz -lm

# JIT has nothing to gain from inlining this code, so spare users clang.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)

.DEFAULT_GOAL = all
include sql/sql.mk
ifneq ($(wildcard $(PGXS)),)
include $(PGXS)
$(OBJS): $(HEADER_FILES)
include src/svg/svg.mk src/pgprofile/pgprofile.mk
else
all install installcheck:
	@echo "PGXS not found: install PostgreSQL's development files, or set PG_CONFIG" >&2
	@exit 1
endif

# These targets install what they need, so they work without PGXS.
include $(wildcard scripts/*.mk)
