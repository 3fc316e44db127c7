.PHONY: bench-files
bench: bench-files

bench-files: all
	@$(SETUP) torch
	@BUILD=$(abspath $(BUILD)) $(DEPS)/torch/bin/python -B tests/bench/files/measure.py
