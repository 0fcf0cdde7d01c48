# pgprofile.  PGXS builds a module or a program, not both, so the rules are here.

include src/pgprofile/debug/debug.mk src/pgprofile/serve/serve.mk

CLI_FILES = src/pgprofile/* src/pgprofile/common/* src/pgprofile/commands/* $(DEBUG_FILES)
CLI_OBJS = $(patsubst %.c,%.o,$(wildcard $(CLI_FILES:=.c)))

# The very objects that the extension links: they need no backend.
WIRE_OBJS = $(filter src/wire/%,$(OBJS))

CLI_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" profile.control)
CLI_CPPFLAGS = -DPGPROFILE_VERSION='"$(CLI_VERSION)"' $(SERVE_CPPFLAGS)

$(CLI_OBJS): override CPPFLAGS += -I$(includedir) $(CLI_CPPFLAGS)
$(CLI_OBJS): $(wildcard $(CLI_FILES:=.h) src/wire/*.h) src/base/limits.h profile.control
src/pgprofile/main.o: src/pgprofile/serve/serve.h
build/lint/src/pgprofile/%: LINT_CPPFLAGS += $(CLI_CPPFLAGS)

# iconv is part of libc, but not on macOS, nor where PostgreSQL comes with its own.
CLI_ICONV = $(if $(filter darwin,$(PORTNAME))$(wildcard $(libdir)/libiconv.*),-liconv)

# Not $(LIBS): it names all that the server links, which users need not have.
pgprofile: $(CLI_OBJS) $(SERVE_OBJS) $(WIRE_OBJS)
	$(CC) $(CFLAGS) $^ -L$(pkglibdir) $(LDFLAGS) $(LDFLAGS_EX) $(SERVE_LIBS) \
		-lpgfeutils -lpgcommon -lpgport $(libpq) $(ELF_LIBS) -llzma -lzstd -lz $(CLI_ICONV) -lm -o $@

.PHONY: install-cli uninstall-cli clean-cli

all: pgprofile
install: install-cli
uninstall: uninstall-cli
clean: clean-cli

install-cli: pgprofile
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(INSTALL_PROGRAM) pgprofile '$(DESTDIR)$(bindir)'

uninstall-cli:
	rm -f '$(DESTDIR)$(bindir)/pgprofile'

clean-cli:
	rm -f pgprofile $(CLI_OBJS) $(SERVE_OBJS)
