# The real clients of the Hugging Face Hub and of the trackers, in a network that has only loopback.

.PHONY: test-publishing

test-publishing:
	@$(SETUP) build test torch publishing
	@$(MAKE) -s -j$(shell nproc) all
	@unshare --map-root-user --net sh -c 'ip link set lo up && $(RUN_TESTS) $(wildcard tests/publishing/*.bats)'
