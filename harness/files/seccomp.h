/* The seccomp filter that catches the system calls which the preloaded library misses, and hands them to the
 * supervisor. Those are the calls that change a file and do not come from src/files. For a program that is
 * linked at a fixed address, as static and Go programs are, they are also the calls that read one. */
#pragma once

#include <stdbool.h>

/* Whether the kernel can hand a file descriptor back, or let a call go on as it is (Linux 5.9). Otherwise the
 * filter leaves opens, reads and extended attributes alone. */
bool bf_seccomp_catches_opens(void);

/* Filters the calling thread and the processes that it starts. Returns the descriptor on which their calls
 * arrive, or -1 if the kernel cannot do that, or if a container's manager already does. */
int bf_seccomp_install(void);
