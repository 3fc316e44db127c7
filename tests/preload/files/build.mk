# A program that the view's library cannot enter. It has its own flags, since a sanitizer cannot be linked so.

test-programs: $(BUILD)/tests/programs/static-writer

$(BUILD)/tests/programs/static-writer: tests/preload/files/static-writer.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O1 -Wall $(WERROR) -static -o $@ $<
