#include "batchfit/trial/observed.h"

bool bf_observed_saw_work(const bf_observed *observed) {
  return !observed->failed && (observed->forwards || observed->backwards);
}

const bf_observed_error *bf_observed_error_at(const bf_observed *observed, uint64_t place) {
  for (size_t i = 0; i < observed->error_count; i++)
    if (observed->errors[i].place == place) return &observed->errors[i];
  return NULL;
}

void bf_observed_add_error(bf_observed *observed, bf_observed_error error) {
  if (observed->error_count < BF_OBSERVED_ERRORS && !bf_observed_error_at(observed, error.place))
    observed->errors[observed->error_count++] = error;
}

double bf_observed_samples_each(const bf_observed *observed, int64_t value) {
  bool trains = observed->training_batches;
  uint64_t batches = trains ? observed->training_batches : observed->batches;
  if (observed->failed || !batches) return (double)value;
  double mean = (double)(trains ? observed->training_samples : observed->samples) / (double)batches;
  bool holds_all_data = observed->batches <= observed->passes;
  bool is_batch_size =
      mean <= (double)value && (observed->largest_batch >= (uint64_t)value || holds_all_data);
  return is_batch_size && mean > 0 ? mean : (double)value;
}
