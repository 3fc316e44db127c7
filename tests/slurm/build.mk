.PHONY: test-slurm

test-slurm:
	@$(SETUP) build test slurm
	@$(MAKE) -s -j$(shell nproc) test-programs
	@tests/slurm/cluster.sh env $(RUN_TESTS) tests/slurm/slurm.bats
