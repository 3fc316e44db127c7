.PHONY: bench-search bench-search-torch
bench: bench-search bench-search-torch

$(BUILD)/tests/bench/search/formulas: $(OBJ)/tests/bench/search/formulas.o $(CORE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lm

bench-search: $(BUILD)/tests/bench/search/formulas
	@$<

bench-search-torch: all
	@$(SETUP) torch
	@BUILD=$(abspath $(BUILD)) $(DEPS)/torch/bin/python -B tests/bench/search/pytorch.py $(MODELS)
