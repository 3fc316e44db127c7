#include "result.h"

#include <inttypes.h>
#include <sys/param.h>

#include "../../system/terminal.h"
#include "batchfit/base/text.h"
#include "batchfit/ledger/uuid.h"
#include "report.h"
#include "throughput.h"

static void show_model(const bf_model *model, const char *name) {
  if (!model->known) return;
  bf_print(BF_FAINT, "  %-8s", "cost");
  bf_print(BF_PLAIN, " %s fixed + %s per unit of %s", bf_format_cost(model->fixed_bytes).text,
           bf_format_cost(model->bytes_per_unit).text, name);
  if (model->bytes_per_unit_squared > 0)
    bf_print(BF_PLAIN, " + %s per unit squared", bf_format_cost(model->bytes_per_unit_squared).text);
  if (model->points == 1) bf_print(BF_PLAIN, ", by the breakdown of one trial");
  bf_end_line();
}

static void show_details(const bf_result *result) {
  static const char *const limits[] = {[BF_LIMIT_DEVICE] = "device memory",
                                       [BF_LIMIT_HOST] = "host memory",
                                       [BF_LIMIT_MAX] = "--max",
                                       [BF_LIMIT_WORK] = "the work that there is to do, not memory",
                                       [BF_LIMIT_ERROR] = "the error above, not memory",
                                       [BF_LIMIT_THROUGHPUT] =
                                           "throughput, which is no higher at larger values"};
  const bf_report *failure = result->failure;
  const char *phase = bf_result_limiting_phase(result);
  if (result->decision.limit == BF_LIMIT_DEVICE && failure && failure->device_count > 1)
    bf_detail("limit", "the memory of %s %.*s", failure->devices->name,
              bf_uuid_telling_length(failure->devices->uuid), failure->devices->uuid);
  else if (result->decision.limit == BF_LIMIT_HOST && failure &&
           failure->trial.finding == BF_FINDING_SHARED_MEMORY)
    bf_detail("limit", "shared memory; enlarge /dev/shm, as with docker's --shm-size, or use fewer workers");
  else if (result->decision.limit)
    bf_detail("limit", "%s%s%s", limits[result->decision.limit], *phase ? ", in " : "", phase);
  if (bf_result_covered(result)) bf_detail("covered", "%s", bf_result_covered(result));
  if (result->fit && *result->fit->trial.rehearsal.missing)
    bf_detail("not run", "%s", result->fit->trial.rehearsal.missing);
  if (result->fit) bf_show_usage(result->fit);
  show_model(&result->model, result->param);
  if (result->fit) bf_show_steps(&result->fit->trial.steps);
  bf_show_throughput(result);
  if (result->trial_count)
    bf_detail("trials", "%zu, in %s", result->trial_count, bf_format_seconds(result->seconds).text);
  if (result->command_line) bf_detail("run", "%s", result->command_line);
  for (size_t i = 0; i < result->command_notes.count; i++)
    bf_detail("", "%s", result->command_notes.lines[i]);
  if (!result->failure || result->decision.limit == BF_LIMIT_THROUGHPUT ||
      result->decision.limit == BF_LIMIT_ERROR)
    return;
  if (result->decision.kind != BF_DECISION_NOTHING_FITS)
    bf_say("at %s=%" PRId64 " the trial %s", result->param, result->failure->trial.value,
           result->failure->trial.reason);
  if (result->failure->trial.verdict == BF_OOM) bf_show_failure(result->failure);
}

void bf_show_warnings(const bf_notes *warnings) {
  for (size_t i = 0; i < warnings->count; i++) bf_warn("%s", warnings->lines[i]);
}

void bf_show_result(const bf_result *result, bool quiet) {
  /* Without an answer, the user first needs to see how the decisive trial ended. */
  const bf_report *decisive =
      result->decision.kind == BF_DECISION_NOTHING_FITS ? result->failure : result->error;
  if (decisive) {
    char *subject BF_FREED =
        bf_text_format("at %s=%" PRId64 " the trial", result->param, decisive->trial.value);
    bf_show_ending(subject, decisive);
  }
  if (!quiet || result->exit_code || result->decision.kind == BF_DECISION_PREDICTED) {
    bf_print(BF_PLAIN, "bf-run: ");
    if (result->card) bf_print(BF_PLAIN, "%s: ", result->card);
    bf_print(BF_BOLD, "%s", result->headline);
    if (result->simulated) bf_print(BF_PLAIN, " (simulated)");
    bf_end_line();
  } else if (result->simulated) {
    bf_warn("simulated");
  }
  if (!quiet && (result->fit || !result->error)) show_details(result);
  bf_show_warnings(&result->warnings);
}

void bf_show_result_table(const bf_result *results, size_t count) {
  bf_end_line();
  bf_print(BF_FAINT, "  %-8s %9s %9s %9s %7s", "card", "budget", results->param, "peak", "trials");
  bf_end_line();
  for (const bf_result *result = results; result < results + count; result++) {
    bf_print(BF_PLAIN, "  %-8s %9s ", result->card, bf_format_known_bytes(result->budget_bytes).text);
    bf_print(BF_BOLD, "%9s", bf_format_value(result->decision.value).text);
    bf_print(BF_PLAIN, " %9s %7zu  %s%s",
             result->fit ? bf_format_bytes(result->fit->trial.device.peak_bytes).text : "-",
             result->trial_count,
             result->decision.kind == BF_DECISION_NOTHING_FITS ? "nothing fits" : bf_result_status(result),
             result->simulated ? ", simulated" : "");
    bf_end_line();
  }
}

void bf_show_growth(const bf_cap_result *result) {
  const bf_growth *growth = &result->growth;
  uint64_t before = growth->baseline_bytes, now = bf_cap_result_usage(result)->peak_bytes;
  uint64_t change_bytes = MAX(now, before) - MIN(now, before);
  if (!before) return;
  if (growth->ran_out) {
    bf_say("this run ran out of memory, while the baseline fitted in %s", bf_format_bytes(before).text);
    return;
  }
  if (now == before) {
    bf_say("the peak is the same as the baseline's");
    return;
  }
  bf_say("the peak %s by %s (%.3g%%), from the baseline's %s to %s%s", now > before ? "grew" : "fell",
         bf_format_bytes(change_bytes).text, 100 * (double)change_bytes / (double)before,
         bf_format_bytes(before).text, bf_format_bytes(now).text,
         growth->is_too_much ? "; make a new baseline, or raise --allow-growth"
         : now > before      ? ", which is allowed"
                             : "");
  const char *label = "grew";
  for (bf_part part = 0; part < BF_PARTS && now > before; part++) {
    if (growth->part_bytes[part] <= 0) continue;
    bf_detail(label, "%9s  %s", bf_format_bytes((uint64_t)growth->part_bytes[part]).text,
              bf_part_names[part]);
    label = "";
  }
  for (size_t i = 0; i < MIN(growth->holders.count, BF_SHOWN_SITES) && now > before; i++)
    bf_detail(i ? "" : "grew in", "%9s  %s", bf_format_bytes(growth->holders.list[i].held_bytes).text,
              growth->holders.list[i].name);
}

void bf_show_cap_result(const bf_cap_result *result) {
  bf_report *report = result->report;
  bf_say("the command %s, after %s%s", report->trial.reason, bf_format_seconds(report->trial.seconds).text,
         report->simulated ? " (simulated)" : "");
  bf_show_usage(report);
  bf_show_steps(&report->trial.steps);
  bf_show_metric(&report->trial.metric);
  if (report->trial.verdict != BF_FITS && report->failure.memory) bf_show_failure(report);
  bf_show_warnings(&result->warnings);
}
