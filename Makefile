# GNU make. Everything that is built lands in $(BUILD).

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

# Linked into the commands that use them.
LINKED := libutf8proc libpcre2-8 libisal expat yajl
# Opened at run time on first use, since loading them is slow: only their headers are needed.
OPENED := libxxhash libarchive libzstd libssh2
# Database back ends. Each one found defines FX_HAVE_sqlite3, FX_HAVE_libpq or FX_HAVE_odbc.
DATABASES := $(foreach p,sqlite3 libpq odbc,$(shell $(PKG_CONFIG) --exists $p && echo $p))

FX_CFLAGS := -std=gnu23 -pthread -Wall -Wextra -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Ilib \
	$(DATABASES:%=-DFX_HAVE_%) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LINKED) $(OPENED) $(DATABASES)))
FX_LIBS := -pthread -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LINKED)) -ldl

# Only these files may use more than the architecture's base; they are chosen at run time.
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
$(BUILD)/lib/stream/scan_avx2.o: ISA := -mavx2 -mbmi -mbmi2 -mlzcnt -mprfchw
$(BUILD)/lib/stream/scan_avx512.o: ISA := -mavx512bw -mavx512vbmi2 -mbmi -mbmi2 -mlzcnt
endif

LIB_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard lib/*/*.c lib/*/*/*.c))
COMMANDS := $(patsubst cmd/%.c,$(BUILD)/bin/%,$(wildcard cmd/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
FUZZ_TARGETS := $(patsubst tests/fuzz/%.seeds,%,$(wildcard tests/fuzz/*.seeds))
FUZZERS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%)

TO = $(DESTDIR)$(PREFIX)
PAGES := $(foreach page,$(wildcard man/*),man$(subst .,,$(suffix $(page)))/$(notdir $(page)))
NAMES := $(notdir $(COMMANDS))
BASH_DIR ?= share/bash-completion/completions
ZSH_DIR ?= share/zsh/site-functions
FISH_DIR ?= share/fish/vendor_completions.d

all: $(COMMANDS)

completions: $(foreach sh,bash zsh fish,$(NAMES:%=$(BUILD)/completions/%.$(sh)))

test-programs: $(UNIT_TESTS) $(TEST_TOOLS) $(BUILD)/scripts/benchmarks/sample

# scripts/lint makes these with a checker as COMPILE.
objects: $(LIB_OBJECTS) $(patsubst %.c,$(BUILD)/%.o,$(wildcard cmd/*.c))
test-objects: $(patsubst %.c,$(BUILD)/%.o,$(wildcard scripts/*/*.c tests/*/*.c))

COMPILE = $(CC) -MMD -MP -c -o $@ $<
$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(FX_CFLAGS) $(ISA) $(CPPFLAGS) $(CFLAGS)

$(BUILD)/libfx.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(COMMANDS): $(BUILD)/bin/%: $(BUILD)/cmd/%.o $(BUILD)/libfx.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(FX_LIBS) $(LDLIBS)

$(UNIT_TESTS): LDLIBS += $(shell $(PKG_CONFIG) --libs cmocka)
$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(BUILD)/libfx.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(FX_LIBS) $(LDLIBS)

fuzzers:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang-22 $(FUZZ_TARGETS:%=$(BUILD)/fuzz/tests/fuzz/%) \
		CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/harness.o $(BUILD)/tests/fuzz/reclaim.o $(BUILD)/libfx.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer -Wl,--wrap=fx_fail $(LDFLAGS) -o $@ $^ $(FX_LIBS) $(LDLIBS)

$(BUILD)/scripts/benchmarks/sample: %: %.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(BUILD)/completions/%: $(COMMANDS) scripts/completions
	@mkdir -p $(@D)
	scripts/completions $(subst .,,$(suffix $*)) $(BUILD)/bin/$(basename $*) >$@

install: all completions
	install -D -t "$(TO)/bin" $(COMMANDS)
	install -D -m 644 -t "$(TO)/include" scripts/fx-export.mk
	for page in $(PAGES); do install -D -m 644 man/$${page#*/} "$(TO)/share/man/$$page" || exit; done
	for name in $(NAMES); do \
		install -D -m 644 $(BUILD)/completions/$$name.bash "$(TO)/$(BASH_DIR)/$$name" && \
		install -D -m 644 $(BUILD)/completions/$$name.zsh "$(TO)/$(ZSH_DIR)/_$$name" && \
		install -D -m 644 $(BUILD)/completions/$$name.fish "$(TO)/$(FISH_DIR)/$$name.fish" || exit; \
	done
	install -d "$(TO)/share/fx"
	cp -R scripts/examples scripts/servers scripts/fx-export.mk "$(TO)/share/fx"
	chmod -R u=rwX,go=rX "$(TO)/share/fx"

uninstall:
	cd "$(TO)" && rm -rf share/fx include/fx-export.mk $(PAGES:%=share/man/%) $(NAMES:%=bin/%) \
		$(NAMES:%=$(BASH_DIR)/%) $(NAMES:%=$(ZSH_DIR)/_%) $(NAMES:%=$(FISH_DIR)/%.fish)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)

.PHONY: all completions test-programs objects test-objects fuzzers install uninstall clean
.DELETE_ON_ERROR:
