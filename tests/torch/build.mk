# The suites that run real PyTorch on the simulated GPU.

.PHONY: test-torch

test-torch:
	@$(SETUP) build test torch
	@$(MAKE) -s -j$(shell nproc) test-programs
	@CUDA_HOME=$(CUDA_HOME) $(RUN_TESTS) $(wildcard tests/torch/*.bats)
