# The commands. harness/*.c is what they share, and each folder NAME here is the command bf-NAME.

COMMANDS := $(patsubst harness/%/main.c,%,$(wildcard harness/*/main.c))
HARNESS := $(OBJ)/libharness.a
PRODUCTS += $(COMMANDS:%=$(BIN)/bf-%)

$(HARNESS): $(call objects,$(wildcard harness/*.c))
	rm -f $@ && $(AR) rcs $@ $^

define command
$(BIN)/bf-$(1): $(call objects,$(wildcard harness/$(1)/*.c)) $(HARNESS) $(CORE)
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ -Wl,-rpath,'$$$$ORIGIN/../lib/batchfit' -Wl,--as-needed -ljansson -ldw -lelf -ldl -lm
endef
$(foreach name,$(COMMANDS),$(eval $(call command,$(name))))

# The compiler does not list what .incbin reads.
$(OBJ)/harness/page.o: harness/page.css
