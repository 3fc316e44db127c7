#include "batchfit/model.h"

static const bf_usage *usage_of(const bf_trial *trial, bf_limit memory) {
  return memory == BF_LIMIT_HOST ? &trial->host : &trial->device;
}

static const bf_trial *largest_fit(const bf_trial *trials, size_t count, bf_limit memory, int64_t at_most) {
  const bf_trial *largest = NULL;
  for (const bf_trial *trial = trials; trial < trials + count; trial++)
    if (trial->verdict == BF_FITS && usage_of(trial, memory)->peak_bytes && trial->value <= at_most &&
        (!largest || trial->value > largest->value))
      largest = trial;
  return largest;
}

bf_model bf_model_fit(const bf_trial *trials, size_t count, bf_limit memory) {
  const bf_trial *high = largest_fit(trials, count, memory, INT64_MAX);
  const bf_trial *low = high ? largest_fit(trials, count, memory, high->value * 3 / 4) : NULL;
  if (!low) return (bf_model){0};
  double high_bytes = (double)usage_of(high, memory)->peak_bytes;
  double slope =
      (high_bytes - (double)usage_of(low, memory)->peak_bytes) / (double)(high->value - low->value);
  return (bf_model){true, high_bytes - slope * (double)high->value, slope, 0};
}

double bf_model_bytes(const bf_model *model, double value) {
  return model->fixed_bytes + (model->bytes_per_unit + model->bytes_per_unit_squared * value) * value;
}
