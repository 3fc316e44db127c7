# The cap.

CAP := $(LIB)/libbatchfit-cuda.so
PRODUCTS += $(CAP)

# -Bsymbolic: a hook's address must be ours, whoever else defines its name. $ORIGIN: a package may bring libunwind.
$(CAP): $(call objects,$(wildcard preload/cuda/*.[cS])) $(OBJ)/libguest.a $(CORE)
	@mkdir -p $(@D)
	$(LINK_SHARED) -Wl,-Bsymbolic,-z,now,--enable-new-dtags,-rpath,'$$ORIGIN' -o $@ $^ -ldl
