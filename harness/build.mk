# The commands. Each folder NAME with a main.c is the command bf-NAME, and the rest is what they share.

COMMANDS := $(patsubst harness/%/main.c,%,$(wildcard harness/*/main.c))
SHARED_FOLDERS := system files options devices runner report report/terminal report/json report/page report/export
HARNESS := $(OBJ)/libharness.a
PRODUCTS += $(COMMANDS:%=$(BIN)/bf-%)

# The back ends' tables are not in the archive, since a weak reference takes nothing out of one.
WITHOUT_CAP := neuron
BACKEND_TABLES := $(call objects,$(patsubst %,harness/devices/%.c,$(BACKENDS) $(WITHOUT_CAP)))
NOT_SHARED := $(patsubst %,harness/devices/%.c,$(BACKENDS) $(WITHOUT_CAP) $(LEFT_OUT))

$(HARNESS): $(call objects,$(filter-out $(NOT_SHARED),$(wildcard $(SHARED_FOLDERS:%=harness/%/*.c))))
	rm -f $@ && $(AR) rcs $@ $^

define command
$(BIN)/bf-$(1): $(call objects,$(wildcard harness/$(1)/*.c)) $(BACKEND_TABLES) $(HARNESS) $(CORE)
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ -Wl,-rpath,'$$$$ORIGIN/../lib/batchfit' -Wl,--as-needed -ljansson -ldw -lelf -ldl -lm
endef
$(foreach name,$(COMMANDS),$(eval $(call command,$(name))))

# What `bf-cap --check` runs under the cap. Each opens its driver itself, so it builds where there is none.
PRODUCTS += $(BACKENDS:%=$(LIB)/check-%)

define check
$(LIB)/check-$(1): $(call objects,$(wildcard harness/cap/checks/*.c harness/cap/checks/$(1)/*.c)) $(CORE)
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ -ldl
endef
$(foreach name,$(BACKENDS),$(eval $(call check,$(name))))

# The compiler does not list what .incbin reads.
$(OBJ)/harness/report/page/page.o: harness/report/page/page.css
