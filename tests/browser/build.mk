# The pages of --html, as a browser shows them.

.PHONY: test-browser

test-browser:
	@$(SETUP) build test browser
	@$(MAKE) -s -j$(shell nproc) test-programs
	@$(RUN_TESTS) $(wildcard tests/browser/*.bats)
