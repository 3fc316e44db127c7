.PHONY: bench-observer
bench: bench-observer

bench-observer: all
	@$(SETUP) test torch
	@OMP_NUM_THREADS=1 BF_SIM_VALUES=off $(BIN)/bf-cap --simulate --quiet -- \
	  $(DEPS)/torch/bin/python tests/bench/observer/measure.py
