DEMO := $(BUILD)/demo/train

# The simulated driver only lends its symbols to the link. Whichever libcuda.so.1 is at hand is used to run.
$(DEMO): $(OBJ)/contrib/demo/train.o $(LIB)/sim/libcuda.so.1
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

test-programs: $(DEMO)

demo:
	@$(SETUP) build
	@$(MAKE) -s -j$(shell nproc) all $(DEMO)
	@contrib/demo/demo.sh $(BIN) $(DEMO)
