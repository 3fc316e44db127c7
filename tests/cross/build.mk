# `make test-cross`: builds everything for aarch64, and runs the cap's suites and unit tests under qemu.

.PHONY: test-cross

CROSS := $(BUILD)/aarch64
CROSS_ROOT := $(abspath $(DEPS))/arm64
# The search's property tests are plain arithmetic, and take minutes under an emulator.
CROSS_UNIT_TESTS = $(filter-out $(TESTS)/unit/search/% $(TESTS)/unit/forecast/%,$(UNIT_TESTS))
CROSS_MAKE = $(MAKE) -s -j$(shell nproc) BUILD=$(CROSS)/build AR=aarch64-linux-gnu-ar \
  CC='aarch64-linux-gnu-gcc --sysroot=$(CROSS_ROOT)' CXX='aarch64-linux-gnu-g++ --sysroot=$(CROSS_ROOT)'

$(CROSS)/launch: tests/cross/launch.c
	@mkdir -p $(@D)
	$(COMPILE) -static -o $@ $<

test-cross:
	@$(SETUP) build test cross
	@$(MAKE) -s $(CROSS)/launch
	@+$(CROSS_MAKE) test-programs
	@tests/cross/emulate.sh $(CROSS) $(CROSS_ROOT)
	@QEMU_LD_PREFIX=$(CROSS_ROOT) BUILD=$(abspath $(CROSS))/emulated tests/run \
	  $(CROSS_UNIT_TESTS:$(BUILD)/%=$(CROSS)/emulated/%) $(wildcard tests/preload/cuda/*.bats) tests/preload/sim/driver.bats
