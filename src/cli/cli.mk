# pgprofile.  PGXS builds a module or a program, not both, so the rules are here.

CLI_OBJS = $(patsubst %.c,%.o,$(wildcard src/cli/*.c))
CLI_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" profile.control)
CLI_CPPFLAGS = -DPGPROFILE_VERSION='"$(CLI_VERSION)"' $(SERVE_CPPFLAGS)

$(CLI_OBJS): override CPPFLAGS += -I$(includedir) $(CLI_CPPFLAGS)
$(CLI_OBJS): $(wildcard src/cli/*.h) src/base/limits.h profile.control $(wildcard src/serve/*.mk)
build/lint/src/cli/%: LINT_CPPFLAGS += $(CLI_CPPFLAGS)

# iconv is part of libc, but not on macOS, nor where PostgreSQL comes with its own.
CLI_ICONV = $(if $(filter darwin,$(PORTNAME))$(wildcard $(libdir)/libiconv.*),-liconv)

# The SERVE_ variables are empty where the server's libraries are missing, and
# may be set after this file is read.
.SECONDEXPANSION:

# Not $(LIBS): it names all that the server links, which users need not have.
pgprofile: $(CLI_OBJS) $$(SERVE_OBJS)
	$(CC) $(CFLAGS) $^ -L$(pkglibdir) $(LDFLAGS) $(LDFLAGS_EX) $(SERVE_LIBS) \
		-lpgfeutils -lpgcommon -lpgport $(libpq) -llzma -lzstd -lz $(CLI_ICONV) -lm -o $@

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
