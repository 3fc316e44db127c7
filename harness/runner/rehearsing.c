#include "rehearsing.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "batchfit/base/text.h"
#include "batchfit/trial/trial.h"
#include "environment.h"

void bf_rehearsing_ask(const bf_trial_spec *spec, bf_variables *variables) {
  int cut_fd = spec->rehearsal_mode ? memfd_create("batchfit-cut", MFD_CLOEXEC) : -1;
  bf_variables_unset(variables, BF_REHEARSAL);
  if (cut_fd < 0) return;
  bf_variables_set(variables, BF_REHEARSAL, spec->rehearsal_mode == BF_REHEARSE_LONG ? "long" : "short");
  bf_variables_set(variables, BF_REHEARSAL_SETTLE_MS, "%" PRId64, spec->rules.settle_ms);
  bf_variables_set(variables, BF_REHEARSAL_SIZES, "%s", bf_path_of_fd(spec->sample_sizes_fd).text);
  bf_variables_set(variables, BF_REHEARSAL_CUT, "%s", bf_path_of_fd(cut_fd).text);
}

static bool parse(const json_t *line, json_int_t *pid, bf_rehearsal *said) {
  const char *stage, *phase, *covered, *missing;
  int was_cut, knows_worst, has_finished = false;
  if (json_unpack((json_t *)line, "{sI ss ss ss ss sb sb s?b}", "pid", pid, "stage", &stage, "phase", &phase,
                  "covered", &covered, "missing", &missing, "was_cut", &was_cut, "knows_worst", &knows_worst,
                  "has_finished", &has_finished))
    return false;
  int stage_number = bf_name_index(bf_rehearsal_stage_names, stage);
  *said = (bf_rehearsal){.began = true,
                         .stage = (bf_rehearsal_stage)stage_number,
                         .was_cut = was_cut,
                         .knows_worst = knows_worst,
                         .has_finished = has_finished};
  BF_COPY(said->phase, phase);
  BF_COPY(said->covered, covered);
  BF_COPY(said->missing, missing);
  return stage_number >= 0;
}

void bf_rehearsing_read(bf_rehearsing *rehearsing, const json_t *line, bf_rehearsal *rehearsal) {
  json_int_t pid;
  bf_rehearsal said;
  if (!parse(line, &pid, &said)) return;
  size_t place = 0; /* in a full table, the last */
  while (place < rehearsing->count && place + 1 < BF_REHEARSING_PROCESSES &&
         rehearsing->processes[place].pid != pid)
    place++;
  rehearsing->count += place == rehearsing->count;
  rehearsing->processes[place].pid = pid;
  rehearsing->processes[place].said = said;
  rehearsal->began = false;
  for (size_t i = 0; i < rehearsing->count; i++)
    bf_rehearsal_merge(rehearsal, &rehearsing->processes[i].said);
}
