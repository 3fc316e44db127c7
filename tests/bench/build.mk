# Each folder here adds its benchmark to `bench`.

# One at a time, and a missed target does not hide the figures that follow it.
ifneq ($(filter bench,$(MAKECMDGOALS)),)
MAKEFLAGS += --keep-going
.NOTPARALLEL:
endif

include $(wildcard tests/bench/*/build.mk)
