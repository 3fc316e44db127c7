/* The harness's own way to the real files and into a view. The seccomp filter lets these calls through. */
#pragma once

#include "batchfit/files/view.h"

bf_system_call bf_call_kernel;

static inline bf_files bf_files_of(bf_view *view) { return (bf_files){.view = view, .call = bf_call_kernel}; }
