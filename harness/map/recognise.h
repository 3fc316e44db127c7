/* Whether the input at hand is that of the job in the state, told without holding it in memory. */
#pragma once

#include "state.h"

typedef enum {
  BF_OTHER_INPUT,
  BF_SAME_SO_FAR, /* the items that are done are the same, and the rest are not */
  BF_SAME_INPUT,  /* as far as the job had seen */
} bf_likeness;

/* Reads no further than it must. Unless `keep`, the items that are done cannot be read again. */
bool bf_recognise(bf_input *input, const bf_position *position, bool keep, bf_likeness *likeness,
                  bf_error *error);
