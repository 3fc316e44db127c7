.PHONY: bench-harness
bench: bench-harness

bench-harness: all $(BUILD)/tests/programs/actor
	@python3 tests/bench/harness/measure.py $(abspath $(BUILD))
