/* The options of all three commands, once parsed. table.c lists them, and parser.h fills this in. */
#pragma once

#include <regex.h>

#include "batchfit/budget/limits.h"
#include "batchfit/command/parameters.h"
#include "batchfit/map/sizing.h"
#include "batchfit/search/plan.h"
#include "batchfit/trial/watch.h"

#define BF_MAX_REPEATS BF_MAX_LETS
#define BF_MAX_JOBS 64
#define BF_MAX_OPTIONS 96

typedef enum { BF_RUN = 1, BF_CAP = 2, BF_MAP = 4 } bf_program_id;

/* The exit codes of bf-run and bf-map. */
enum {
  BF_EXIT_ANSWER,
  BF_EXIT_NOTHING_FITS,
  BF_EXIT_USAGE,
  BF_EXIT_COMMAND_FAILED,
  BF_EXIT_UNPROVEN,
  BF_EXIT_INTERRUPTED = 130
};

typedef struct {
  size_t count;
  const char *items[BF_MAX_REPEATS];
} bf_repeated;

typedef struct {
  size_t count;
  const bf_card *items[BF_MAX_REPEATS];
} bf_card_list;

typedef struct {
  char **command;
  bf_limits limits; /* `card` is the first of `cards` */
  bf_card_list cards;
  const char *world; /* as given. Each command reads it into `limits`, bf-run once for each cell */
  bf_rules rules;
  regex_t *success_regex, *oom_regex, *metric_regex;
  const char *output, *html, *report;
  bool allow_overwrite, no_rehearsal, json, quiet, verbose, dry_run;
  int64_t delay_ms;

  /* bf-run */
  bf_search_plan plan; /* without its configuration */
  int64_t max_trials, fallback, jobs;
  const char *param, *launcher, *journal, *export;
  bf_repeated lets, each, templates;
  bool resume, exec, isolate;

  /* bf-cap */
  bool check; /* there is then no command */
  const char *baseline;
  bf_size allow_growth;

  /* bf-map */
  bf_sizing_plan sizing;
  const char *state;
  int64_t total; /* -1: none */
  bool null, header, amended;

  bool help, version, list_gpus;
  const char *given[BF_MAX_OPTIONS]; /* for each row of the table; see bf_option_given */
} bf_options;

/* Whether the user lets messages and exit status decide a trial that the cap saw nothing of. */
static inline bool bf_options_allow_uncapped(const bf_options *options) {
  return options->rules.any_failure || options->oom_regex;
}

/* Whether the command gets a private view of the files. Real work does so only if it is simulated. */
static inline bool bf_options_keep_files_private(const bf_options *options, bool is_real_work) {
  return (!is_real_work || options->limits.simulated_devices) &&
         (!options->allow_overwrite || options->isolate);
}
