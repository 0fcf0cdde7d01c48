# Reading ELF files.  Where a library is missing, pgprofile is built to refuse them.
# src/pgprofile/pgprofile.mk does the linking.

ELF_HEADERS = elfutils/libdw.h elfutils/debuginfod.h libdeflate.h libiberty/demangle.h
HAVE_ELF := $(shell $(CC) $(CPPFLAGS) $(ELF_HEADERS:%=-include %) -E -x c /dev/null \
	>/dev/null 2>&1 && echo yes)

ifeq ($(HAVE_ELF),yes)
ELF_FILES = src/pgprofile/debug/elf/*

# libpgcommon takes SHA-256 from OpenSSL if PostgreSQL was built with that.
ELF_LIBS = -ldw -lelf -ldebuginfod -ldeflate -liberty -pthread \
	$(if $(filter openssl,$(with_ssl)),-lcrypto)
else
ELF_FILES = src/pgprofile/debug/without_libdw

.PHONY: without-elf
all: without-elf
without-elf:
	@echo "pgprofile reads no ELF files: it needs libdw, libdebuginfod, libdeflate" \
		"and libiberty" >&2
endif

DEBUG_FILES = $(addprefix src/pgprofile/debug/,contents debuginfod elf find found) $(ELF_FILES)

# As in serve.mk, this makes pgprofile follow when the libraries are installed.
ELF_STAMP = src/pgprofile/debug/built-$(if $(HAVE_ELF),with,without).inc
$(shell [ -e $(ELF_STAMP) ] || { rm -f src/pgprofile/debug/built-*.inc; touch $(ELF_STAMP); })
src/pgprofile/debug/find.o: $(ELF_STAMP)
$(ELF_STAMP): ;

.PHONY: clean-elf
clean: clean-elf
clean-elf:
	rm -f src/pgprofile/debug/built-*.inc src/pgprofile/debug/*.o src/pgprofile/debug/elf/*.o
