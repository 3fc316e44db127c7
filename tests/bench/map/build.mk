.PHONY: bench-map
bench: bench-map

bench-map: all
	@BUILD=$(abspath $(BUILD)) tests/bench/map/run
