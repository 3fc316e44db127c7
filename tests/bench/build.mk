# Each folder here adds its benchmark to `bench`.

include $(wildcard tests/bench/*/build.mk)
