#include "real_run.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../system/folders.h"
#include "../system/signals.h"
#include "batchfit/base/text.h"
#include "trial.h"

typedef struct {
  char **paths; /* the PATH of each {BF_TRIAL_DIR:-PATH} */
  size_t count;
  bool has_plain; /* the folder is also used with no PATH, as a placeholder or as a shell's variable */
} real_folders;

static void free_real_folders(real_folders *found) {
  for (size_t i = 0; i < found->count; i++) free(found->paths[i]);
  free(found->paths);
}

static void look_in(real_folders *found, const char *bytes, size_t size) {
  static const char *const plain[] = {"{" BF_TRIAL_DIR "}", "$" BF_TRIAL_DIR};
  for (size_t i = 0; i < BF_COUNT(plain); i++)
    found->has_plain |= memmem(bytes, size, plain[i], strlen(plain[i])) != NULL;
  size_t from = 0;
  for (char *path; (path = bf_real_folder(bytes, size, &from));) BF_APPEND(found->paths, found->count) = path;
}

static real_folders find_real_folders(const bf_invocation *invocation) {
  const bf_file_templates *files = &invocation->command.files;
  real_folders found = {0};
  for (char **word = invocation->command.words; *word; word++) look_in(&found, *word, strlen(*word));
  for (char **word = invocation->launcher; word && *word; word++) look_in(&found, *word, strlen(*word));
  for (const bf_file_template *file = files->list; file < files->list + files->count; file++) {
    look_in(&found, file->target, strlen(file->target));
    look_in(&found, file->bytes, file->size);
  }
  return found;
}

bool bf_real_run_check(const bf_invocation *invocation, bf_error *error) {
  const bf_options *options = &invocation->options;
  if (!options->exec) return true;
  if (options->limits.simulated_devices)
    return bf_fail(error,
                   "--exec runs the real job, which needs a real GPU and not --simulate; leave one out");
  if (bf_invocation_is_table(invocation))
    return bf_fail(error,
                   "--exec needs a single answer, and a table has several; give one card and no --each");
  if (options->plan.strategy == BF_STRATEGY_HALVE)
    return bf_fail(error,
                   "--strategy halve already runs the real job, and --exec would repeat it; leave one out");
  real_folders found __attribute__((cleanup(free_real_folders))) = find_real_folders(invocation);
  /* With no name for the folder, a path below it would begin at the root. */
  bool is_unnamed = found.has_plain && !found.count;
  for (size_t i = 0; i < found.count; i++) is_unnamed |= !*found.paths[i];
  if (is_unnamed)
    return bf_fail(error, "the real run of --exec has no {" BF_TRIAL_DIR
                          "}; name its folder, as in '{" BF_TRIAL_DIR ":-runs/final}'");
  return true;
}

int bf_real_run_exec(const bf_invocation *invocation, int64_t value, bf_error *error) {
  static bf_parameters parameters;
  static bf_file_templates files;
  static bf_variables variables;
  static char *written[BF_MAX_REPEATS + 1], **words, *folder;
  bf_bindings bindings = {0};
  parameters = invocation->command.parameters;
  if (!bf_parameters_bind(&parameters, value, &bindings, error)) return BF_EXIT_USAGE;
  int port;
  close(bf_pick_port(&port));
  bf_bind(&bindings, BF_PORT, bf_text_format("%d", port));

  real_folders found __attribute__((cleanup(free_real_folders))) = find_real_folders(invocation);
  for (size_t i = 0; i < found.count; i++) {
    char *path BF_FREED = bf_substitute(&bindings, found.paths[i]);
    if (bf_make_folders(path)) continue; /* the command can count on a trial's folder being there */
    bf_fail(error, "cannot make the folder %.300s: %s", path, strerror(errno));
    return BF_EXIT_USAGE;
  }
  folder = found.count ? bf_substitute(&bindings, found.paths[0]) : NULL;
  if (folder) bf_bind(&bindings, BF_TRIAL_DIR, folder);
  bindings.is_real_run = true;
  variables.entries = environ;
  bf_bindings_export(&bindings, &variables);

  /* The same real run may have been started before, and left the same files. */
  files = invocation->command.files;
  files.resuming = true;
  if (!bf_file_templates_write(&files, &bindings, NULL, written, error)) return BF_EXIT_USAGE;
  size_t count = 0;
  for (char **word = invocation->launcher; word && *word; word++)
    BF_APPEND(words, count) = bf_substitute(&bindings, *word);
  for (char **word = invocation->command.words; *word; word++)
    BF_APPEND(words, count) = bf_substitute(&bindings, *word);
  BF_APPEND(words, count) = NULL;

  fflush(NULL);
  bf_stores_close();
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  bf_signals_unblock();
  assert(words[0]);
  environ = variables.entries;
  execvp(words[0], words);
  int exit_code = errno == ENOENT ? BF_EXIT_NOT_FOUND : BF_EXIT_NOT_EXECUTABLE;
  bf_fail(error, "cannot run %.300s: %s; check the command's name and its permissions", words[0],
          strerror(errno));
  return exit_code;
}
