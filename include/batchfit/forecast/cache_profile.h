/* Reads the trace of a program with a caching allocator, for from_traces.h. Such an allocator keeps the
 * blocks that the program frees. When it is refused, it releases them and retries, so a program can fit in
 * less than its peak. The peak thus has a required part, which must fit, and a reclaimable part. */
#pragma once

#include "batchfit/ledger/trace.h"

/* For a clean fit: the share of its peak that is probably required. */
double bf_cache_profile_required_share(const bf_trace *trace);

/* The largest of the cache's blocks as a share of the peak: what releasing just one could gain. */
double bf_cache_profile_largest_share(const bf_trace *trace);

/* How far a failed trial got: the share of its required memory that `fit` had allocated at the same place in
 * the program. A place is a count of launches and of requests since the last, which no value changes. */
double bf_cache_profile_progress(const bf_trace *fit, const bf_trace *failure);
