/* Where there is no seccomp filter, Landlock makes the writes that the preloaded library misses fail. */
#pragma once

#include "batchfit/files/view.h"

/* Lets the calling thread, and the processes that it starts, write only in the stores, in the real areas, and
 * to these open files. False if the kernel cannot do that. */
bool bf_landlock_restrict(const bf_areas *areas, const int fds[], size_t fd_count);
