#include "batchfit/forecast/cache_profile.h"

#include <math.h>
#include <stdbool.h>

/* A forward pass keeps its activations, so memory climbs until the pass ends, and all of that is required.
 * The backward pass frees as it goes, and asks only for sizes that the cache lacks: that memory is
 * reclaimable. What later steps ask for, such as the optimizer's state, is required again. Time is counted in
 * launches. */

/* The forward pass is timed from this share of the peak, to leave out the set-up. */
static const double FORWARD_STARTS_AT = 0.2;
/* It ends above this share of the peak, once memory has grown by less than FLAT_GROWTH over the last
 * FLAT_WINDOW of its time. */
static const double FORWARD_ENDS_ABOVE = 0.65, FLAT_GROWTH = 0.05, FLAT_WINDOW = 0.4;
/* A whole step takes this many times as long as its forward pass. */
static const double STEP_PER_FORWARD = 3;
/* With fewer blocks, one of them can pass for a whole backward pass, so nothing is taken to be reclaimable.
 */
static const uint32_t FEWEST_BLOCKS = 20;

static double change_bytes(const bf_event *event) {
  if (event->kind == BF_EVENT_GRANT) return (double)event->bytes;
  return event->kind == BF_EVENT_FREE ? -(double)event->bytes : 0;
}

/* The peak over the first `events` events. */
static double peak_bytes(const bf_trace *trace, uint32_t events) {
  double held = 0, peak = 0;
  for (uint32_t i = 0; i < events; i++) {
    held += change_bytes(&trace->events[i]);
    peak = fmax(peak, held);
  }
  return peak;
}

typedef struct {
  uint32_t first, end; /* events */
} span;

static span backward_pass(const bf_trace *trace) {
  const bf_event *events = trace->events;
  double peak = peak_bytes(trace, trace->count), held = 0, held_earlier = 0, start = 0;
  uint32_t first = 0;
  for (uint32_t earlier = 0; first < trace->count; held += change_bytes(&events[first++])) {
    double now = events[first].launches;
    if (held < peak * FORWARD_STARTS_AT) start = now;
    while (earlier < first && events[earlier].launches <= now - (now - start) * FLAT_WINDOW)
      held_earlier += change_bytes(&events[earlier++]);
    if (first && held > peak * FORWARD_ENDS_ABOVE && events[first - 1].launches > start &&
        held - held_earlier < held * FLAT_GROWTH)
      break;
  }
  uint32_t end = first;
  while (end < trace->count &&
         events[end].launches <= start + (events[first - 1].launches - start) * STEP_PER_FORWARD)
    end++;
  return (span){first, end};
}

static double required_bytes(const bf_trace *trace, uint32_t events) {
  span backward = backward_pass(trace);
  if (events <= backward.first) return peak_bytes(trace, events);
  double reclaimable_bytes =
      peak_bytes(trace, events < backward.end ? events : backward.end) - peak_bytes(trace, backward.first);
  return peak_bytes(trace, events) - reclaimable_bytes;
}

/* A cache rounds its own requests. */
static bool is_cached_block(const bf_trace *trace, uint32_t event) {
  return trace->events[event].kind == BF_EVENT_GRANT && !trace->rounding_bytes[event];
}

static uint32_t count_cached_blocks(const bf_trace *trace) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < trace->count; i++) count += is_cached_block(trace, i);
  return count;
}

double bf_cache_profile_required_share(const bf_trace *trace) {
  double peak = peak_bytes(trace, trace->count);
  return peak && count_cached_blocks(trace) >= FEWEST_BLOCKS ? required_bytes(trace, trace->count) / peak : 1;
}

double bf_cache_profile_largest_share(const bf_trace *trace) {
  double largest_bytes = 0;
  for (uint32_t i = 0; i < trace->count; i++)
    if (is_cached_block(trace, i)) largest_bytes = fmax(largest_bytes, (double)trace->events[i].bytes);
  return largest_bytes / fmax(1, fmax(largest_bytes, peak_bytes(trace, trace->count)));
}

double bf_cache_profile_progress(const bf_trace *fit, const bf_trace *failure) {
  if (!failure->count) return 0;
  uint32_t launches = failure->events[failure->count - 1].launches;
  uint32_t requests = 1; /* the refused one */
  for (const bf_event *event = failure->events; event < failure->events + failure->count; event++)
    requests += event->launches == launches && event->kind == BF_EVENT_GRANT;

  uint32_t reached = 0;
  for (; reached < fit->count && fit->events[reached].launches <= launches && requests; reached++)
    requests -= fit->events[reached].launches == launches && fit->events[reached].kind == BF_EVENT_GRANT;
  return required_bytes(fit, reached) / fmax(1, required_bytes(fit, fit->count));
}
