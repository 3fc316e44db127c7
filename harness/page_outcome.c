#include "page_outcome.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "batchfit/text.h"
#include "page_markup.h"
#include "page_plot.h"

static const bf_usage *usage_of(const bf_outcome *outcome, bf_limit memory) {
  return memory == BF_LIMIT_HOST ? &outcome->trial.host : &outcome->trial.device;
}

/* NULL where the run held none of this memory. */
static const bf_timeline *timeline_of(const bf_outcome *outcome, bf_limit memory) {
  if (!outcome || !usage_of(outcome, memory)->peak_bytes) return NULL;
  const bf_timeline *timeline = memory == BF_LIMIT_HOST ? &outcome->host_timeline : &outcome->device_timeline;
  return timeline->count ? timeline : NULL;
}

static double seconds_at(const bf_timeline *timeline, size_t point) {
  return (double)point * (double)timeline->step_ms / 1000;
}

static void draw_timeline(const bf_plot *plot, const bf_timeline *timeline, bf_verdict verdict) {
  bf_point points[2 * BF_TIMELINE_POINTS + 2] = {{0}};
  size_t count = 1;
  for (size_t i = 0; i < timeline->count; i++) {
    points[count++] = (bf_point){seconds_at(timeline, i), (double)timeline->bytes[i]};
    points[count++] = (bf_point){seconds_at(timeline, i + 1), (double)timeline->bytes[i]};
  }
  points[count++] = (bf_point){seconds_at(timeline, timeline->count), 0};
  bf_plot_line(plot, verdict == BF_FITS ? "held" : "held failed", points, count);
}

static void write_timeline(const bf_plot *plot, const char *param, const bf_outcome *outcome,
                           bf_limit memory) {
  const bf_usage *usage = usage_of(outcome, memory);
  bf_verdict verdict = outcome->trial.verdict;
  bf_html(plot->page, "<figure class='timeline'><figcaption>");
  bf_mark_inline(plot->page, verdict, false);
  if (param) bf_html(plot->page, "<b>%s=%ld</b> ", param, outcome->trial.value);
  bf_html(plot->page, "%s, peak %s</figcaption>\n", bf_mark_meaning(verdict),
          bf_format_bytes(usage->peak_bytes).text);
  bf_plot_begin(plot, "The memory held, against the time since the command started.", usage->budget_bytes);
  draw_timeline(plot, timeline_of(outcome, memory), verdict);
  bf_plot_end(plot, "time");
  bf_html(plot->page, "</figure>\n");
}

void bf_page_timelines(FILE *page, const char *param, const bf_outcome *fit, const bf_outcome *failure) {
  enum { RUNS = 2 };
  const bf_outcome *runs[RUNS] = {fit, failure};
  for (bf_limit memory = BF_LIMIT_DEVICE; memory <= BF_LIMIT_HOST; memory++) {
    double seconds = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < RUNS; i++) {
      const bf_timeline *timeline = timeline_of(runs[i], memory);
      if (!timeline) continue;
      seconds = fmax(seconds, seconds_at(timeline, timeline->count));
      bytes = MAX(bytes, MAX(usage_of(runs[i], memory)->peak_bytes, usage_of(runs[i], memory)->budget_bytes));
    }
    if (!bytes) continue;
    bf_plot plot = {page, bf_scale_of_seconds(seconds), bf_scale_of_bytes((double)bytes)};
    bf_html(page, "<section><h2>%s memory over time</h2><div class='pair'>\n",
            memory == BF_LIMIT_HOST ? "Host" : "Device");
    for (size_t i = 0; i < RUNS; i++)
      if (timeline_of(runs[i], memory)) write_timeline(&plot, param, runs[i], memory);
    bf_html(page, "</div></section>\n");
  }
}

/* Begins an item of a <ul class='shares'>. */
static void begin_share(FILE *page, uint64_t bytes, uint64_t whole_bytes) {
  bf_html(page, "<li><div class='size'><b>%s</b>", bf_format_bytes(bytes).text);
  bf_html_bar(page, (double)bytes, (double)whole_bytes);
  bf_html(page, "</div><div>");
}

void bf_page_devices(FILE *page, const bf_outcome *outcome) {
  const bf_usage *host = &outcome->trial.host;
  if (outcome->device_count + (host->budget_bytes > 0) < 2) return;
  bf_html(page, "<section><h2>Peak on each device</h2><ul class='shares devices'>\n");
  for (const bf_device_use *use = outcome->devices; use < outcome->devices + outcome->device_count; use++) {
    begin_share(page, use->peak_bytes, use->budget_bytes);
    bf_html(page, "of %s on %s<small>", bf_format_bytes(use->budget_bytes).text, use->name);
    if (use->rank >= 0) bf_html(page, "rank %d, ", use->rank);
    bf_html(page, "%s on %s</small></div></li>\n", use->uuid, use->node);
  }
  if (host->budget_bytes) {
    begin_share(page, host->peak_bytes, host->budget_bytes);
    bf_html(page, "of %s on the host</div></li>\n", bf_format_bytes(host->budget_bytes).text);
  }
  bf_html(page, "</ul></section>\n");
}

static void write_frame(FILE *page, const bf_frame *frame) {
  char *place BF_FREED = frame->line ? bf_text_format("%s:%d", frame->file, frame->line)
                                     : bf_text_format("%s+%#" PRIx64, basename(frame->module), frame->offset);
  bf_html(page, "<span class='frame'><code>%s</code> <code class='place'>%s</code></span>", frame->function,
          place);
}

static void write_frames(FILE *page, const bf_call *call, size_t first) {
  for (size_t i = first; i < call->depth; i++) write_frame(page, &call->frames[i]);
}

static void write_sites(FILE *page, const bf_failure *failure) {
  const bf_callers *callers = &failure->callers;
  if (!callers->holder_count) return;
  bf_html(page, "<h3>The call sites that held the most</h3><ul class='shares sites'>\n");
  for (const bf_holder *site = callers->holders; site < callers->holders + callers->holder_count; site++) {
    begin_share(page, site->held_bytes, MAX(failure->held_bytes, callers->holders->held_bytes));
    site->call.depth ? write_frame(page, site->call.frames)
                     : bf_html(page, "<span class='frame'>no stack</span>");
    bf_html(page,
            site->call.depth > 1 ? "<details><summary>%ld block%s; callers</summary>"
                                 : "<small>%ld block%s</small>",
            (long)site->blocks, site->blocks == 1 ? "" : "s");
    write_frames(page, &site->call, 1);
    if (site->call.depth > 1) bf_html(page, "</details>");
    bf_html(page, "</div></li>\n");
  }
  bf_html(page, "</ul>\n");
}

static void write_refusal(FILE *page, const bf_failure *failure) {
  char *device BF_FREED = bf_text_format("%.12s", failure->device);
  bf_html(page, "<p class='refusal'><code>%s</code> (pid %d", failure->process, failure->pid);
  if (failure->rank >= 0) bf_html(page, ", rank %d on %s", failure->rank, failure->node);
  bf_html(page, ") was refused <b>%s</b>%s, with <b>%s</b> held on %s.</p>\n",
          failure->asked_bytes ? bf_format_bytes(failure->asked_bytes).text : "memory",
          failure->by_driver ? " by the driver" : "", bf_format_bytes(failure->held_bytes).text,
          failure->memory == BF_LIMIT_HOST ? "the host" : device);
}

static void write_last_lines(FILE *page, const bf_tail *tail) {
  if (!tail->count) return;
  bf_html(page, "<h3>Its last lines</h3><pre class='output'>\n");
  for (size_t i = 0; i < tail->count; i++) bf_html(page, "%s\n", tail->lines[i]);
  bf_html(page, "</pre>\n");
}

void bf_page_failure(FILE *page, const char *param, const bf_outcome *outcome) {
  if (!outcome || outcome->trial.verdict == BF_FITS) return;
  const bf_failure *failure = &outcome->failure;
  const bf_source_line *python = &outcome->python;
  bf_html(page, "<section class='failure'><h2>%s",
          outcome->trial.verdict == BF_OOM ? "Where the memory went" : "What went wrong");
  if (param) bf_html(page, " at %s=%ld", param, outcome->trial.value);
  bf_html(page, "</h2><p>The command %s", outcome->reason);
  if (outcome->ending == BF_EXITED)
    outcome->signal ? bf_html(page, " (signal %d, %s)", outcome->signal, strsignal(outcome->signal))
                    : bf_html(page, " (exit %d)", outcome->exit_code);
  bf_html(page, "%s%s.</p>\n", *outcome->error.message ? ": " : "", outcome->error.message);
  if (failure->memory) write_refusal(page, failure);
  if (python->line)
    bf_html(page, "<p class='python'>Python was in <code>%s</code>, at <code>%s:%d</code>.</p>\n",
            python->function, python->file, python->line);
  write_sites(page, failure);
  if (failure->callers.refused.depth) {
    bf_html(page, "<h3>The refused call</h3><div class='stack'>");
    write_frames(page, &failure->callers.refused, 0);
    bf_html(page, "</div>\n");
  }
  write_last_lines(page, &outcome->tail);
  bf_html(page, "</section>\n");
}
