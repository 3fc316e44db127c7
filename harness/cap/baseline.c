#include "baseline.h"

#include <errno.h>
#include <sys/stat.h>

#include "../report/json/result.h"
#include "batchfit/base/encoding.h"
#include "batchfit/base/text.h"

#define LONGEST_REPORT (16 * BF_MIB)

static json_t *load(const char *path, bf_error *error) {
  static char bytes[LONGEST_REPORT];
  FILE *file = fopen(path, "re");
  size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0, mark = bf_utf8_mark_length(bytes, size);
  if (!file || ferror(file))
    bf_fail(error, "--baseline %.300s cannot be read: %s; make it with --report", path, strerror(errno));
  else
    bf_fail(error, "--baseline %.300s is not a report of bf-cap; make it with --report", path);
  if (file) fclose(file);
  return json_loadb(bytes + mark, size - mark, 0, NULL);
}

bool bf_baseline_read(const bf_options *options, bf_cap_result *baseline, bf_error *error) {
  static bf_report report;
  const char *path = options->baseline;
  json_auto_t *json = load(path, error);
  baseline->report = &report;
  if (json_integer_value(json_object_get(json, "format")) > BF_RESULT_FORMAT)
    return bf_fail(error, "--baseline %.300s was written by a newer batchfit; upgrade, or make it again",
                   path);
  if (!bf_cap_result_from_json(json, baseline)) return false;
  if (report.trial.verdict != BF_FITS || !bf_cap_result_usage(baseline)->peak_bytes)
    return bf_fail(error, "--baseline %.300s is from a run that %s; make it from one that succeeds", path,
                   report.trial.verdict == BF_FITS ? "was not measured" : report.trial.reason);
  if (report.simulated != (options->limits.simulated_devices > 0))
    return bf_fail(error, "--baseline %.300s is from a run %s --simulate; run this one the same way", path,
                   report.simulated ? "with" : "without");
  return true;
}

/* A program may skip the batch that it was refused memory for, or fail behind `tee`, and still exit with 0.
 * Its peak is then lower than what it needs. A refusal that the baseline had too is only a probe. */
static bool ran_out(const bf_trial *before, const bf_trial *now) {
  return now->verdict == BF_OOM ||
         (now->work.unmet_refusals > before->work.unmet_refusals &&
          now->device.refusals + now->host.refusals > before->device.refusals + before->host.refusals);
}

bool bf_baseline_compare(const bf_options *options, const bf_cap_result *baseline, bf_cap_result *result,
                         bf_error *error) {
  const bf_report *before = baseline->report, *now = result->report;
  bf_growth *growth = &result->growth;
  if (ran_out(&before->trial, &now->trial)) {
    *growth = (bf_growth){
        .baseline_bytes = bf_cap_result_usage(baseline)->peak_bytes, .is_too_much = true, .ran_out = true};
    return true;
  }
  if (now->trial.verdict != BF_FITS)
    return bf_fail(error, "this run cannot be compared with the baseline, since it %s", now->trial.reason);
  if (!now->measured || !now->device_count != !before->device_count)
    return bf_fail(error, "this run cannot be compared with the baseline, since %s",
                   !now->measured      ? "the cap saw no allocation; " BF_UNSEEN_ADVICE
                   : now->device_count ? "only this one used a GPU; make the baseline again"
                                       : "only the baseline used a GPU");
  const char *card = result->card ? result->card : "none",
             *card_before = baseline->card ? baseline->card : "none";
  if (strcmp(card, card_before) != 0)
    bf_notes_add(&result->warnings,
                 "the baseline's --gpu was %s and this run's is %s, so their contexts differ", card_before,
                 card);

  growth->baseline_bytes = bf_cap_result_usage(baseline)->peak_bytes;
  growth->is_too_much = bf_grew_too_much(growth->baseline_bytes, bf_cap_result_usage(result)->peak_bytes,
                                         options->allow_growth);
  for (bf_part part = 0; part < BF_PARTS && before->trial.breakdown.known && now->trial.breakdown.known;
       part++)
    growth->part_bytes[part] =
        (int64_t)(now->trial.breakdown.bytes[part] - before->trial.breakdown.bytes[part]);
  if (baseline->holders.count) growth->holders = bf_peak_holders_growth(&baseline->holders, &result->holders);
  if (growth->is_too_much && !baseline->holders.count && result->holders.count)
    bf_notes_add(&result->warnings,
                 "the baseline lists no holders, so those that grew cannot be named; make it again");
  return true;
}
