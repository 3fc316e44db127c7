# Python's start-up hook: the library that puts it on the path, and its modules.

PYTHON_HOOK := $(LIB)/libbatchfit-python.so
PYTHON_MODULES := $(patsubst preload/%,$(LIB)/%,$(shell find preload/python -name '*.py'))
PRODUCTS += $(PYTHON_HOOK) $(PYTHON_MODULES)

$(PYTHON_MODULES): $(LIB)/%: preload/%
	install -Dm644 $< $@

$(PYTHON_HOOK): $(call objects,$(wildcard preload/python/*.c)) $(CORE)
	@mkdir -p $(@D)
	$(LINK_SHARED) -Wl,-soname,$(@F) -o $@ $^ -ldl
