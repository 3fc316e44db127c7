/* Launches, which tell the harness that a program is working, and the loading of code. Both can take memory
 * that nobody asked for by size. */
#pragma once

#include "driver.h"

/* Each takes the driver's result and returns it, having recorded a refusal on the current device if it is
 * one. */
CUresult bf_count_launch(CUresult result);
CUresult bf_note_result_here(CUresult result);
