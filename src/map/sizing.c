#include "batchfit/map/sizing.h"

#include <math.h>
#include <sys/param.h>

#include "batchfit/forecast/model.h"

/* We choose this share of the size that the model predicts, since the next items may need more memory. */
static const double TARGET_SHARE = 0.9;
/* The model is trusted only this many times the range of sizes that it was fitted to. */
static const double MAX_EXTRAPOLATION = 8;
/* After a failure, the size grows by at most this factor from one batch to the next. */
static const double MAX_CLIMB = 4;
/* A smaller batch that needed this much more than a larger one had heavier items: no model fits both. */
static const double HEAVIER = 1.02;
enum { MIN_RETRY_INTERVAL = 2, MAX_RETRY_INTERVAL = 32 };

/* The small addend keeps 1000 * 0.57 from becoming 569. */
static int64_t round_down(double size) { return (int64_t)(size + 1e-6); }

void bf_sizing_begin(bf_sizing *sizing, bf_sizing_plan plan, bf_learned_size learned) {
  learned.size = MIN(learned.size ? learned.size : plan.start, plan.max);
  learned.retry_interval = MIN(MAX(learned.retry_interval, MIN_RETRY_INTERVAL), MAX_RETRY_INTERVAL);
  *sizing = (bf_sizing){.plan = plan, .learned = learned};
}

static double grown(const bf_sizing_plan *plan, double size) {
  return plan->grow > 0 ? size + fmax(1, size * plan->grow) : size;
}

static bool is_measured(const bf_trial *batch) {
  return batch->device.peak_bytes || batch->device.refusals || batch->host.peak_bytes || batch->host.refusals;
}

static bool leads_up_to(const bf_trial *earlier, const bf_trial *batch) {
  return earlier->value < batch->value &&
         (double)earlier->device.peak_bytes <= HEAVIER * (double)batch->device.peak_bytes &&
         (double)earlier->host.peak_bytes <= HEAVIER * (double)batch->host.peak_bytes;
}

/* Keeps a few fits for the model. The smallest is kept longest, since it shows the fixed memory. */
static void remember(bf_sizing *sizing, const bf_trial *batch) {
  while (sizing->fit_count &&
         (sizing->fit_count == BF_SIZING_FITS || !leads_up_to(&sizing->fits[sizing->fit_count - 1], batch)))
    sizing->fit_count--;
  sizing->fits[sizing->fit_count++] = *batch;
}

/* The size that should fit in one kind of memory, going by the latest fit. Refusals in that fit are ignored,
 * since a workspace probe may be refused at every size. */
static double size_that_fits(const bf_sizing *sizing, bf_limit memory) {
  const bf_usage *usage = bf_usage_of(&sizing->fits[sizing->fit_count - 1], memory);
  double size = (double)sizing->last_fit, budget_bytes = (double)usage->budget_bytes;
  if (!usage->peak_bytes || !usage->budget_bytes) return INFINITY;

  /* With one fit, assume that the items took all its memory. Growing gives the model a second point. */
  double in_proportion = TARGET_SHARE * size * budget_bytes / (double)usage->peak_bytes;
  bf_model model = bf_model_fit(sizing->fits, sizing->fit_count, memory);
  if (!model.known) return fmax(in_proportion, grown(&sizing->plan, size));
  double reach = fmax(in_proportion, size + MAX_EXTRAPOLATION * (size - (double)sizing->fits->value));
  if (model.bytes_per_unit + model.bytes_per_unit_squared <= 0) return reach;
  return fmin(reach, TARGET_SHARE * bf_model_advance(&model, size, budget_bytes - (double)usage->peak_bytes));
}

static double after_measured_fit(bf_sizing *sizing, const bf_trial *batch) {
  double size = (double)batch->value, ceiling = (double)sizing->learned.ceiling;
  remember(sizing, batch);
  double limit = fmin(size_that_fits(sizing, BF_LIMIT_DEVICE), size_that_fits(sizing, BF_LIMIT_HOST));
  if (sizing->learned.fits_until_retry)
    limit = fmin(limit, fmin(sqrt(size * ceiling), TARGET_SHARE * TARGET_SHARE * ceiling));
  if (sizing->learned.ceiling) limit = fmin(limit, MAX_CLIMB * fmax(size, ceiling));
  return fmax(size, limit);
}

static double after_fit(bf_sizing *sizing, const bf_trial *batch) {
  const bf_sizing_plan *plan = &sizing->plan;
  bf_learned_size *learned = &sizing->learned;
  double size = (double)batch->value;
  sizing->failures = 0;
  sizing->last_fit = batch->value;
  if (learned->fits_until_retry) learned->fits_until_retry--;
  if (batch->value > 2 * learned->ceiling)
    learned->retry_interval = MAX(learned->retry_interval / 2, MIN_RETRY_INTERVAL);

  if (plan->adaptive && is_measured(batch)) return after_measured_fit(sizing, batch);
  if (!learned->ceiling) return grown(plan, size);
  return plan->adaptive && !learned->fits_until_retry ? ceil(size / plan->shrink) : size;
}

static double after_failure(bf_sizing *sizing, const bf_trial *batch) {
  bf_learned_size *learned = &sizing->learned;
  double size = (double)batch->value, shrunk = size * sizing->plan.shrink;
  if (learned->ceiling && !learned->fits_until_retry)
    learned->retry_interval = MIN(2 * learned->retry_interval, MAX_RETRY_INTERVAL);
  learned->ceiling = batch->value;
  learned->fits_until_retry = learned->retry_interval;
  sizing->fit_count = 0;
  sizing->failures++;
  if (!sizing->plan.adaptive || !is_measured(batch)) return shrunk;

  /* A failure does not show how far over the budget it was. So each further failure shrinks the size more. */
  double cut = size * pow(sizing->plan.shrink, sizing->failures);
  double last_fit = (double)sizing->last_fit;
  return sizing->last_fit && last_fit < size ? fmin(cut, sqrt(last_fit * size)) : cut;
}

void bf_sizing_update(bf_sizing *sizing, const bf_trial *batch) {
  bf_learned_size *learned = &sizing->learned;
  if (batch->verdict != BF_FITS)
    learned->size = round_down(fmax(1, fmin(after_failure(sizing, batch), (double)batch->value - 1)));
  else if (batch->value == learned->size) /* a short batch at the end of the input says nothing new */
    learned->size = round_down(fmin(after_fit(sizing, batch), (double)sizing->plan.max));
}
