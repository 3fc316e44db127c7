#include "batchfit/forecast/model.h"

#include <math.h>

#include "batchfit/base/units.h"

/* Between values closer than this ratio, rounding hides the slope. */
static const double WELL_APART = 0.6;
/* The share of a caching allocator's peak that depends on how its blocks happened to be reused. */
static const double CACHE_NOISE = 0.02;
/* A framework's cache asks for at least this many blocks. */
static const uint32_t MANY_BLOCKS = 10;
/* The typical error of rounding a block to 2 MiB. */
static const double BLOCK_ROUNDING_BYTES = 0.4 * BF_MIB;
/* No slope is exact, as a heap grows in untraced steps. Without it, a parabola can take 9 trials, not 7. */
static const double MIN_SLOPE_ERROR = 1e-4;
/* Peaks are whole bytes, so a pure parabola can come out with a slightly negative linear term. Rejecting
 * that bend would cost 68% more trials on such curves. */
static const double BEND_TOLERANCE = 1.001;

typedef struct {
  const bf_trial *trials;
  size_t count;
  bf_limit memory;
} measurements;

const bf_usage *bf_usage_of(const bf_trial *trial, bf_limit memory) {
  return memory == BF_LIMIT_HOST ? &trial->host : &trial->device;
}

bool bf_is_clean_fit(const bf_trial *trial, bf_limit memory) {
  const bf_usage *usage = bf_usage_of(trial, memory);
  return trial->verdict == BF_FITS && usage->peak_bytes && !usage->refusals;
}

uint32_t bf_traced_blocks(const bf_trial *trial, bf_limit memory) {
  return memory == BF_LIMIT_DEVICE ? trial->trace.count : 0;
}

bool bf_seems_cached(const bf_trial *trial, bf_limit memory) {
  return bf_traced_blocks(trial, memory) >= MANY_BLOCKS;
}

/* Of the clean fits between two values: the largest that is well below `high`, or else the smallest. */
static const bf_trial *point_between(measurements from, double low, double high) {
  const bf_trial *apart = NULL, *smallest = NULL;
  for (const bf_trial *trial = from.trials; trial < from.trials + from.count; trial++) {
    double value = (double)trial->value;
    if (!bf_is_clean_fit(trial, from.memory) || trial->confirming || value <= low || value >= high) continue;
    if (value <= high * WELL_APART && (!apart || trial->value >= apart->value)) apart = trial;
    if (!smallest || trial->value < smallest->value) smallest = trial;
  }
  return apart ? apart : smallest;
}

/* The peak without the context, so that trials for different cards can be compared. */
static double program_bytes(const bf_trial *trial, bf_limit memory) {
  const bf_usage *usage = bf_usage_of(trial, memory);
  return (double)usage->peak_bytes - (double)usage->context_bytes;
}

double bf_noise_bytes(const bf_trial *trial, bf_limit memory) {
  return bf_seems_cached(trial, memory) ? CACHE_NOISE * program_bytes(trial, memory)
                                        : bf_traced_blocks(trial, memory) * BLOCK_ROUNDING_BYTES;
}

/* Bends the line through the first two points so that it meets a third, unless noise explains the miss. A
 * bend that needs a negative term is rejected: it comes from noise, or from a flat start. */
static void bend_through(bf_model *line, double value, double bytes, double noise_bytes) {
  double high = (double)line->values[0], low = (double)line->values[1];
  double missed_bytes = bytes - bf_model_bytes(line, value);
  double bend = missed_bytes / ((value - high) * (value - low));
  if (fabs(missed_bytes) <= noise_bytes || bend < 0 ||
      bend * (high + low) > line->bytes_per_unit * BEND_TOLERANCE)
    return;
  line->bytes_per_unit_squared = bend;
  line->bytes_per_unit -= bend * (high + low);
  line->fixed_bytes += bend * high * low;
}

bf_model bf_model_fit(const bf_trial *trials, size_t count, bf_limit memory) {
  measurements from = {trials, count, memory};
  const bf_trial *top = point_between(from, 0, INFINITY);
  if (!top) return (bf_model){0};
  const bf_trial *base = point_between(from, 0, (double)top->value);
  double high = (double)top->value, low = base ? (double)base->value : 0;
  double rise_bytes = fmax(0, program_bytes(top, memory) - (base ? program_bytes(base, memory) : 0));
  double noise_bytes = bf_noise_bytes(top, memory);
  bf_model model = {.known = base != NULL,
                    .fixed_bytes = program_bytes(top, memory) - rise_bytes / (high - low) * high,
                    .bytes_per_unit = rise_bytes / (high - low),
                    .points = base ? 2 : 1,
                    .values = {top->value, base ? base->value : 0},
                    .slope_error = rise_bytes ? fmax(MIN_SLOPE_ERROR, noise_bytes / rise_bytes) : INFINITY};

  const bf_trial *third = point_between(from, 0, low);
  if (!third) third = point_between(from, low, high);
  if (third) {
    model.values[model.points++] = third->value;
    bend_through(&model, (double)third->value, program_bytes(third, memory), noise_bytes);
  }
  model.fixed_bytes += (double)bf_usage_of(top, memory)->context_bytes;
  return model;
}

bf_model bf_model_of_breakdown(const bf_trial *fit) {
  const uint64_t *bytes = fit->breakdown.bytes;
  double growing_bytes = (double)(bytes[BF_ACTIVATIONS] + bytes[BF_SLACK]);
  return (bf_model){.known = bytes[BF_ACTIVATIONS] > 0,
                    .fixed_bytes = (double)fit->device.peak_bytes - growing_bytes,
                    .bytes_per_unit = growing_bytes / (double)fit->value,
                    .points = 1,
                    .values = {fit->value}};
}

double bf_model_bytes(const bf_model *model, double value) {
  return model->fixed_bytes + (model->bytes_per_unit + model->bytes_per_unit_squared * value) * value;
}

bool bf_model_rises(const bf_model *model) { return model->points && model->slope_error < 1; }

double bf_model_advance(const bf_model *model, double value, double more_bytes) {
  double slope = model->bytes_per_unit + 2 * model->bytes_per_unit_squared * value;
  double slope_there_squared = slope * slope + 4 * model->bytes_per_unit_squared * more_bytes;
  return slope_there_squared > 0 ? fmax(0, value + 2 * more_bytes / (slope + sqrt(slope_there_squared))) : 0;
}
