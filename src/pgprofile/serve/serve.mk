# pgprofile serve.  Where a library is missing, pgprofile is built without that command.
# src/pgprofile/pgprofile.mk does the linking.

SERVE_HEADERS = microhttpd.h jansson.h brotli/decode.h libdeflate.h snappy-c.h curl/curl.h
HAVE_SERVE := $(shell $(CC) $(CPPFLAGS) $(SERVE_HEADERS:%=-include %) -E -x c /dev/null \
	>/dev/null 2>&1 && echo yes)

ifeq ($(HAVE_SERVE),yes)
include src/pgprofile/serve/explorer/explorer.mk

SERVE_FILES = src/pgprofile/serve/* src/pgprofile/serve/*/*
SERVE_OBJS = $(patsubst %.c,%.o,$(wildcard $(SERVE_FILES:=.c)))
SERVE_CPPFLAGS = -DHAVE_SERVE
SERVE_LIBS = -lmicrohttpd -ljansson -lbrotlidec -ldeflate -lsnappy -lcurl -pthread

$(SERVE_OBJS): override CPPFLAGS += -I$(includedir) $(CLI_CPPFLAGS) -pthread
$(SERVE_OBJS): $(wildcard $(SERVE_FILES:=.h) src/pgprofile/common/*.h src/wire/*.h) profile.control
$(SERVE_OBJS): $(wildcard src/pgprofile/debug/*.h)
else
.PHONY: without-serve
all: without-serve
without-serve:
	@echo "pgprofile has no command serve: it needs libmicrohttpd, jansson, brotli," \
		"libdeflate, snappy and libcurl" >&2
endif

# The command appears once the libraries have been installed, without `make clean`.
# A rule would not do: PGXS declares every file secondary, so a missing one is not made.
SERVE_STAMP = src/pgprofile/serve/built-$(if $(HAVE_SERVE),with,without).inc
$(shell [ -e $(SERVE_STAMP) ] || { rm -f src/pgprofile/serve/built-*.inc; touch $(SERVE_STAMP); })
src/pgprofile/main.o: $(SERVE_STAMP)
$(SERVE_STAMP): ;

.PHONY: clean-serve
clean: clean-serve
clean-serve:
	rm -f src/pgprofile/serve/built-*.inc
