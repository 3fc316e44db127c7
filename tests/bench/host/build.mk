# What the host budget adds to a malloc and its free.

.PHONY: bench-host
bench: bench-host

bench-host: all $(BUILD)/tests/bench/host/pairs
	$(BIN)/bf-cap --quiet --host-budget 1G -- $(BUILD)/tests/bench/host/pairs

$(BUILD)/tests/bench/host/pairs: $(OBJ)/tests/bench/host/pairs.o $(CORE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -ldl -lm
