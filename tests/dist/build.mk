# `make test-dist`: installs the packages as their users do, and searches with each.

.PHONY: test-dist

test-dist: dist
	@$(SETUP) test torch
	@$(MAKE) -s -j$(shell nproc) all $(DEMO)
	@+$(DIST_MAKE) $(DIST_WORK)/demo/train
	@SYSROOT=$(DIST_SYSROOT) $(RUN_TESTS) $(wildcard tests/dist/*.bats)
