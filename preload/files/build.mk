# A trial's private view of the files: hooks that send libc's file functions through src/files.

FILES := $(LIB)/libbatchfit-files.so
PRODUCTS += $(FILES)

# Or libc's headers define their own inline versions of functions that we replace.
$(OBJ)/preload/files/%.o: override CFLAGS += -U_FORTIFY_SOURCE -D__NO_INLINE__

# -z now: a hook may run after vfork or inside malloc, where the loader cannot be asked.
$(FILES): $(call objects,$(wildcard preload/files/*.[cS])) $(CORE)
	@mkdir -p $(@D)
	$(LINK_SHARED) -Wl,-soname,$(@F),-Bsymbolic,-z,now -o $@ $^ -ldl
