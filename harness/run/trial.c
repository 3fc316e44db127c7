#include "trial.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../devices/devices.h"
#include "../runner/private_trial.h"
#include "../system/files.h"
#include "../system/folders.h"
#include "../system/terminal.h"
#include "batchfit/base/text.h"
#include "batchfit/command/trackers.h"
#include "batchfit/judge/judge.h"
#include "launcher.h"

/* What a supervisor creates for its trial, and removes afterwards. */
typedef struct {
  char *trial_dir;                     /* {BF_TRIAL_DIR} */
  char *reports;                       /* where a launcher's nodes leave their reports */
  char *templates[BF_MAX_REPEATS + 1]; /* the OUT of each --template written for real so far, then NULL */
  bf_trial_view view;
} trial_files;

static bool is_real_job(const bf_running_trial *trial) {
  const bf_options *options = &trial->invocation->options;
  return options->plan.strategy == BF_STRATEGY_HALVE && !bf_trials_are_private(options);
}

static void export_variables(bf_running_trial *trial, const bf_bindings *bindings) {
  bf_variables *variables = &trial->spec.variables;
  bf_bindings_export(bindings, variables);
  if (!is_real_job(trial)) bf_trackers_switch_off(variables);
  /* Trials that run side by side must not share PyTorch's rendezvous port, and each sees one real GPU. */
  if (trial->invocation->options.jobs == 1) return;
  bf_variables_set(variables, "MASTER_PORT", "%d", trial->port);
  bf_variables_set(variables, "PET_MASTER_PORT", "%d", trial->port); /* torchrun's --master-port */
  const bf_devices *devices = trial->spec.devices;
  if (devices && devices->count && !trial->spec.limits.simulated_devices)
    bf_device_choose(&devices->list[trial->device], variables);
}

/* Fills in the command template and runs it. Returns false, with the report's error set, if it cannot. */
static bool run_command(bf_running_trial *trial, trial_files *files, bf_supervisor_shared *shared) {
  const bf_invocation *invocation = trial->invocation;
  bf_error *error = &shared->report.error;
  if (mkdir(files->trial_dir, S_IRWXU) || mkdir(files->reports, S_IRWXU))
    return bf_fail(error, "cannot make %.300s: %s", files->trial_dir, strerror(errno));
  bf_trial_view *view = trial->spec.view = invocation->stores ? &files->view : NULL;
  if (view && !bf_trial_view_open(view, invocation->stores, files->trial_dir, error)) return false;
  if (view && invocation->launcher && !bf_trial_view_offer(view, files->reports, error)) return false;

  bf_parameters parameters = invocation->command.parameters;
  bf_bindings bindings = {0};
  char *port BF_FREED = bf_text_format("%d", trial->port);
  if (!bf_parameters_bind(&parameters, trial->decision.value, &bindings, error)) return false;
  bf_bind(&bindings, BF_TRIAL_DIR, files->trial_dir);
  bf_bind(&bindings, BF_PORT, port);
  export_variables(trial, &bindings);
  if (!bf_file_templates_write(&invocation->command.files, &bindings, view ? view->shared : NULL,
                               files->templates, error))
    return false;
  for (char **path = files->templates; *path; path++) bf_supervisor_register_file(shared, *path);

  trial->spec.command = bf_substitute_words(&bindings, invocation->command.words);
  if (invocation->launcher)
    bf_launcher_run_trial(bf_substitute_words(&bindings, invocation->launcher), &invocation->options,
                          &trial->spec, files->reports, shared);
  else
    bf_run_trial_in_view(&trial->spec, shared);
  return true;
}

/* Runs in the supervisor. It creates and removes the trial's files, so none is left if bf-run is killed. */
static void supervise(void *context, bf_supervisor_shared *shared) {
  bf_running_trial *trial = context;
  bf_report *report = &shared->report;
  /* The current folder is the only one that a launcher's nodes can be expected to see. */
  char *current BF_FREED = get_current_dir_name();
  const char *parent = trial->invocation->launcher ? current : bf_temporary_folder();
  char *home BF_FREED = bf_text_format("%s/.batchfit-XXXXXX", parent);
  if (!mkdtemp(home)) {
    bf_fail(&report->error, "cannot make a trial's folder in %.300s: %s", parent, strerror(errno));
    bf_report_not_started(report, BF_EXIT_OUR_FAULT);
    return;
  }
  if (!is_real_job(trial)) bf_supervisor_register_file(shared, home);

  char *trial_dir BF_FREED = bf_text_format("%s/trial", home),
                  *reports BF_FREED = bf_text_format("%s/reports", home);
  trial_files files = {.trial_dir = trial_dir, .reports = reports};
  if (!run_command(trial, &files, shared)) bf_report_not_started(report, BF_EXIT_OUR_FAULT);

  bf_trial_view_close(&files.view, bf_command_has_failed(report));
  for (char **path = files.templates; *path; path++) unlink(*path);
  bf_judge_alone(&report->trial);
  if (is_real_job(trial) && report->trial.verdict != BF_OOM && rmdir(trial_dir) && errno == ENOTEMPTY)
    bf_say("the files of the run at %" PRId64 " are kept in %s", trial->decision.value, trial_dir);
  else
    bf_folder_remove(home);
}

int bf_pick_port(int *port) {
  struct sockaddr_in address = {.sin_family = AF_INET};
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof address))
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
  *port = ntohs(address.sin_port);
  return fd;
}

void bf_trials_start(bf_running_trial *trials, size_t count) {
  int sockets[BF_MAX_JOBS];
  for (size_t i = 0; i < count; i++) sockets[i] = bf_pick_port(&trials[i].port);
  for (size_t i = 0; i < count; i++)
    if (sockets[i] >= 0) close(sockets[i]);
  for (size_t i = 0; i < count; i++) bf_supervisor_start(&trials[i].supervisor, false, supervise, &trials[i]);
}
