/* A launch log, a part of the ledger: one process's latest kernel launches, in a ring. The harness copies it
 * out at each sample, and finds the program's steps in it (trial/steps.h). */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Far more than a process can launch between two samples. */
#define BF_LOG_LAUNCHES 32768
/* The first processes to launch each get a log, from 1 up. That is enough, since a job's ranks all take the
 * same steps. The others write to log 0, which nobody reads. */
#define BF_LOGS 8
#define BF_KERNEL_BITS 13

typedef enum { BF_KERNEL_OTHER, BF_KERNEL_BACKWARD, BF_KERNEL_OPTIMIZER, BF_KERNEL_GRAPH } bf_kernel_kind;

typedef struct {
  _Alignas(uint64_t) uint32_t blocks; /* in its grid; 0 for a graph */
  uint16_t kernel;                    /* a number of BF_KERNEL_BITS bits that stands for its handle */
  uint8_t kind;                       /* bf_kernel_kind */
  uint8_t is_awaited;                 /* the program waited for the device before its next launch */
} bf_launch;

/* A process's launch number n is at n % BF_LOG_LAUNCHES. */
typedef struct {
  _Atomic bf_launch launches[BF_LOG_LAUNCHES];
} bf_launch_log;

/* What a kernel is for, by its name, which may be mangled. */
bf_kernel_kind bf_kernel_kind_of(const char *name);
