/* The channel: one file, to which every process of a trial appends JSON objects, a whole line in each write.
 * Each has a "kind", and those from Python have a "pid". The harness ignores any kind that it does not know.
 * A PLACE is the user's line: "file", "line" and "function", with the library's own line in "inside".
 *
 * From any part of preload/python/:
 *   failure        "part" raised "error" at "inside", and the program went on
 * From the simulated GPU:
 *   gap            the program called "name", which is not simulated
 *   gap_stands     this process met a gap, and has not gone on with the GPU
 *   gap_passed     now it has
 *   guess          a value that was not computed "decides" something at PLACE; it was "plausible" or
 * arbitrary convolution    cuDNN ran one process_group  the program joined the ranks of --world */
#pragma once

#define BF_CHANNEL "BF_CHANNEL"                   /* the variable that names the file */
#define BF_PYTHON_LIBRARY "libbatchfit-python.so" /* in lib/batchfit: makes Python load preload/python/ */
