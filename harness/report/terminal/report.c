#include "report.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "../../devices/backends.h"
#include "../../system/terminal.h"
#include "../symbols.h"
#include "batchfit/base/text.h"
#include "batchfit/base/units.h"
#include "batchfit/ledger/uuid.h"

#define STACK_LINES 4
#define NAME_COLUMNS 100

static void begin_usage(const char *label, uint64_t peak_bytes, uint64_t budget_bytes, uint64_t refusals) {
  bf_print(BF_FAINT, "  %-8s", label);
  bf_print(BF_PLAIN, " peak %s of %s (%d%%)", bf_format_bytes(peak_bytes).text,
           bf_format_bytes(budget_bytes).text,
           budget_bytes ? (int)(100 * (double)peak_bytes / (double)budget_bytes) : 0);
  if (refusals) bf_print(BF_PLAIN, ", %" PRIu64 " refusal%s", refusals, refusals > 1 ? "s" : "");
}

static void show_driver_overhead(const bf_report *report) {
  const bf_device_use *fullest = report->devices;
  const char *backend = bf_backend_title(*fullest->backend ? fullest->backend : bf_backends->name);
  if (report->trial.device.context_bytes)
    bf_detail("driver", "%s of that peak is the imitated card's %s contexts",
              bf_format_bytes(report->trial.device.context_bytes).text, backend);
  else if (fullest->overhead_bytes)
    bf_detail("driver", "%s for %s contexts and kernel code, which %s",
              bf_format_bytes(fullest->overhead_bytes).text, backend,
              fullest->budget_covers_overhead ? "the budget covers beside that peak"
                                              : "--budget does not count");
}

static void show_breakdown(const bf_trial *trial) {
  const char *label = "memory";
  for (bf_part part = 0; trial->breakdown.known && part < BF_PARTS; part++) {
    uint64_t bytes = trial->breakdown.bytes[part];
    if (!bytes) continue;
    bf_detail(label, "%9s %3.0f%%  %s", bf_format_bytes(bytes).text,
              100 * (double)bytes / (double)trial->device.peak_bytes, bf_part_names[part]);
    label = "";
  }
}

/* The first back end goes without saying, unless there is another beside it. */
static bool names_backends(const bf_report *report) {
  for (const bf_device_use *use = report->devices; use < report->devices + report->device_count; use++)
    if (*use->backend && strcmp(use->backend, bf_backends->name) != 0) return true;
  return false;
}

void bf_show_usage(const bf_report *report) {
  for (const bf_device_use *use = report->devices; use < report->devices + report->device_count; use++) {
    begin_usage("device", use->peak_bytes, use->budget_bytes, use->refusals);
    bf_print(BF_PLAIN, " on %s", use->name);
    if (names_backends(report)) bf_print(BF_PLAIN, " (%s)", bf_backend_title(use->backend));
    if (report->device_count > 1)
      bf_print(BF_PLAIN, " %.*s of %s", bf_uuid_telling_length(use->uuid), use->uuid, use->node);
    if (use->rank >= 0) bf_print(BF_PLAIN, ", rank %d", use->rank);
    if (use == report->devices && report->device_count > 1) bf_print(BF_PLAIN, ", the fullest");
    bf_end_line();
  }
  show_breakdown(&report->trial);
  if (report->device_count) show_driver_overhead(report);
  const bf_usage *host = &report->trial.host;
  if (!host->budget_bytes) return;
  begin_usage("host", host->peak_bytes, host->budget_bytes, host->refusals);
  bf_end_line();
}

void bf_show_steps(const bf_steps *steps) {
  if (!steps->count) return;
  bf_print(BF_FAINT, "  %-8s", "steps");
  bf_print(BF_PLAIN, " %" PRIu64, steps->count);
  if (steps->seconds_each > 0) bf_print(BF_PLAIN, ", %s each", bf_format_step_time(steps->seconds_each).text);
  if (steps->backward_seen && !steps->optimizer_seen) bf_print(BF_PLAIN, ", with no optimizer seen");
  if (steps->shapes_vary) bf_print(BF_PLAIN, ", of varying shapes");
  bf_end_line();
}

static char *describe_frame(const bf_frame *frame) {
  const char *name = frame->function;
  char *location BF_FREED = bf_frame_location(frame);
  return bf_text_format("%.*s%s%s", MIN(bf_signature_name_length(name), NAME_COLUMNS), name,
                        *name ? "  " : "", location);
}

static void show_refusal(const bf_failure *failure) {
  bf_print(BF_FAINT, "  %-8s", "refused");
  bf_print(BF_PLAIN, " %s to %s (pid %d",
           failure->asked_bytes ? bf_format_bytes(failure->asked_bytes).text : "memory", failure->process,
           failure->pid);
  if (failure->rank >= 0) bf_print(BF_PLAIN, ", rank %d on %s", failure->rank, failure->node);
  bf_print(BF_PLAIN, "), with %s held on %.*s%s", bf_format_bytes(failure->held_bytes).text,
           bf_uuid_telling_length(failure->device),
           failure->memory == BF_LIMIT_HOST ? "the host" : failure->device,
           failure->by_driver ? ", by the driver" : "");
  bf_end_line();
}

static bool same_frame(const bf_frame *one, const bf_frame *other) {
  return one->offset == other->offset && !strcmp(one->module, other->module);
}

/* Shows the site's innermost frame. If other sites share it, also shows the first caller that differs. */
static void show_holder(const bf_symbolised_stacks *stacks, const bf_holder *holder) {
  const bf_symbolised_stack *call = &holder->call;
  size_t distinct_depth = 0;
  for (const bf_holder *other = stacks->holders; other < stacks->holders + stacks->holder_count; other++) {
    size_t shared = 0;
    while (other != holder && shared + 1 < call->depth &&
           same_frame(&call->frames[shared], &other->call.frames[shared]))
      shared++;
    distinct_depth = MAX(distinct_depth, shared);
  }
  char *frame BF_FREED = call->depth ? describe_frame(call->frames) : NULL;
  char *caller BF_FREED = distinct_depth ? describe_frame(&call->frames[distinct_depth]) : NULL;
  bf_detail(holder == stacks->holders ? "held by" : "", "%9s  %s%s%s",
            bf_format_bytes(holder->held_bytes).text, frame ? frame : "(no stack)", caller ? ", from " : "",
            caller ? caller : "");
}

void bf_show_failure(bf_report *report) {
  const bf_symbolised_stacks *stacks = &report->failure.stacks;
  const bf_source_line *python = &report->python;
  bf_report_symbolise(report);
  if (report->failure.memory) show_refusal(&report->failure);
  if (python->line) bf_detail("python", "%s:%d in %s", python->file, python->line, python->function);
  for (size_t i = 0; i < stacks->refused.depth && i < STACK_LINES; i++) {
    char *frame BF_FREED = describe_frame(&stacks->refused.frames[i]);
    bf_detail(i ? "" : "stack", "%s", frame);
  }
  for (size_t i = 0; i < stacks->holder_count; i++) show_holder(stacks, &stacks->holders[i]);
}

void bf_show_ending(const char *subject, const bf_report *report) {
  char *status BF_FREED = report->trial.ending != BF_EXITED ? NULL
                          : report->trial.signal ? bf_text_format(" (signal %d, %s)", report->trial.signal,
                                                                  strsignal(report->trial.signal))
                                                 : bf_text_format(" (exit %d)", report->trial.exit_code);
  bf_say("%s %s%s; %s", subject, report->trial.reason, status ? status : "",
         report->tail.count ? "its last lines:" : "it printed nothing");
  for (size_t i = 0; i < report->tail.count; i++) {
    bf_print(BF_FAINT, "  | ");
    bf_print(BF_PLAIN, "%s", report->tail.lines[i]);
    bf_end_line();
  }
}
