# Programs for the bats suites to run. Each C file here is one, linked to the driver as a user's would be.

test-programs: $(patsubst tests/%.c,$(TESTS)/%,$(wildcard tests/programs/*.c))

$(TESTS)/programs/%: $(OBJ)/tests/programs/%.o $(CORE) $(LIB)/sim/libcuda.so.1
	@mkdir -p $(@D)
	$(LINK) -o $@ -Wl,--as-needed $^ -ldl -lm
