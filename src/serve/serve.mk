# pgprofile serve.  Where a library is missing, pgprofile is built without that command.
# src/cli/cli.mk does the linking.

SERVE_HEADERS = microhttpd.h jansson.h brotli/decode.h libdeflate.h curl/curl.h
HAVE_SERVE := $(shell $(CC) $(CPPFLAGS) $(SERVE_HEADERS:%=-include %) -E -x c /dev/null \
	>/dev/null 2>&1 && echo yes)

ifeq ($(HAVE_SERVE),yes)
SERVE_OBJS = $(patsubst %.c,%.o,$(wildcard src/serve/*.c))
SERVE_CPPFLAGS = -DHAVE_SERVE
SERVE_LIBS = -lmicrohttpd -ljansson -lbrotlidec -ldeflate -lcurl -pthread

$(SERVE_OBJS): override CPPFLAGS += -I$(includedir) $(CLI_CPPFLAGS) -pthread
$(SERVE_OBJS): $(wildcard src/serve/*.h src/cli/*.h) profile.control
build/lint/src/serve/%: LINT_CPPFLAGS += $(CLI_CPPFLAGS)
else
.PHONY: without-serve
all: without-serve
without-serve:
	@echo "pgprofile has no command serve: it needs libmicrohttpd, jansson, brotli," \
		"libdeflate and libcurl" >&2
endif

# The command appears once the libraries have been installed, without `make clean`.
# A rule would not do: PGXS declares every file secondary, so a missing one is not made.
SERVE_STAMP = src/serve/built-$(if $(HAVE_SERVE),with,without).inc
$(shell [ -e $(SERVE_STAMP) ] || { rm -f src/serve/built-*.inc; touch $(SERVE_STAMP); })
src/cli/main.o: $(SERVE_STAMP)
$(SERVE_STAMP): ;

.PHONY: clean-serve
clean: clean-serve
clean-serve:
	rm -f src/serve/built-*.inc
