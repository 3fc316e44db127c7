/* The hooks that run a program, which may be a private file. They also keep it in the view if it is given an
 * environment of its own. The exec functions may run after vfork, so memory comes only from the stack. */
#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "batchfit/files/reads.h"
#include "batchfit/files/writes.h"
#include "hook.h"

#define PRELOAD "LD_PRELOAD="
#define DEFAULT_PATH "/bin:/usr/bin"
#define SHELL "/bin/sh"
#define FIRST_LINE_BYTES 256 /* what the kernel reads of a script */

/* Execs or spawns. Returns 0, or minus errno. */
typedef struct program_starter {
  int (*start)(const struct program_starter *starter, const char *path, char *const words[],
               char *const variables[]);
  pid_t *pid;
  const posix_spawn_file_actions_t *actions;
  const posix_spawnattr_t *attributes;
} program_starter;

static size_t count_of(char *const list[]) {
  size_t count = 0;
  while (list && list[count]) count++;
  return count;
}

static bool begins_with(const char *text, const char *prefix) {
  return !strncmp(text, prefix, strlen(prefix));
}

static int start_in_view(const program_starter *starter, const char *path, char *const words[],
                         char *const variables[]) {
  const char *library = bf_own_library_path(), *view = bf_own_view_variable(), *preload = PRELOAD;
  if (!library || !view) return starter->start(starter, path, words, variables);
  size_t given_count = count_of(variables), count = 0;
  const char **kept = alloca((given_count + 3) * sizeof *kept);
  for (size_t i = 0; i < given_count; i++)
    if (begins_with(variables[i], PRELOAD))
      preload = variables[i];
    else if (!begins_with(variables[i], BF_FILES "="))
      kept[count++] = variables[i];
  if (!strstr(preload, BF_FILES_LIBRARY)) {
    char *longer = alloca(strlen(preload) + strlen(library) + 2);
    stpcpy(stpcpy(stpcpy(longer, preload), preload[strlen(PRELOAD)] ? ":" : ""), library);
    preload = longer;
  }
  memcpy(kept + count, (const char *[]){preload, view, NULL}, 3 * sizeof *kept);
  return starter->start(starter, path, words, (char *const *)kept);
}

static int start_file(const program_starter *starter, const char *path, char *const words[],
                      char *const variables[]);

/* Runs `interpreter [option] script`, and then the script's own arguments. */
static int interpret(const program_starter *starter, const char *interpreter, const char *option,
                     const char *script, char *const words[], char *const variables[]) {
  size_t count = count_of(words), added = 0;
  const char **all = alloca((count + 4) * sizeof *all);
  all[added++] = interpreter;
  if (option && *option) all[added++] = option;
  all[added++] = script;
  for (size_t i = 1; i < count; i++) all[added++] = words[i];
  all[added] = NULL;
  return start_file(starter, interpreter, (char *const *)all, variables);
}

/* The rest of a script's first line, after #! and any spaces; NULL for any other file. */
static char *read_interpreter(const char *real_path, char line[FIRST_LINE_BYTES]) {
  long fd = BF_CALL(bf_own_files(), SYS_openat, AT_FDCWD, real_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return NULL;
  long length = BF_CALL(bf_own_files(), SYS_read, fd, line, FIRST_LINE_BYTES - 1);
  BF_CALL(bf_own_files(), SYS_close, fd);
  if (length < 2 || memcmp(line, "#!", 2) != 0) return NULL;
  line[length] = '\0';
  line[strcspn(line, "\n")] = '\0';
  return line + 2 + strspn(line + 2, " \t");
}

/* The kernel cannot find an interpreter that is private, as in a virtual environment that the trial made. And
 * it would give a private script its path in the layer, as $0. So a private script is started here. */
static int start_file(const program_starter *starter, const char *path, char *const words[],
                      char *const variables[]) {
  char buffer[PATH_MAX], line[FIRST_LINE_BYTES];
  bf_at real = AT(path);
  int result = bf_files_locate(bf_own_files(), &real, BF_FOLLOW, buffer);
  if (result) return result;
  char *rest = real.path != path && !bf_files_access(bf_own_files(), AT(path), X_OK, 0)
                   ? read_interpreter(real.path, line)
                   : NULL;
  const char *interpreter = strsep(&rest, " \t");
  if (!interpreter || !strcmp(interpreter, path)) return start_in_view(starter, real.path, words, variables);
  return interpret(starter, interpreter, rest ? rest + strspn(rest, " \t") : NULL, path, words, variables);
}

/* Writes the path of the first executable file of that name on PATH. */
static int find_on_path(const char *name, char found[PATH_MAX]) {
  const char *list = getenv("PATH");
  if (!list) list = DEFAULT_PATH;
  int result = -ENOENT;
  for (const char *folder = list, *end = ""; *name && (folder == list || *end); folder = end + 1) {
    end = strchrnul(folder, ':');
    size_t length = (size_t)(end - folder);
    if (length + strlen(name) + 2 > PATH_MAX) continue;
    stpcpy(stpcpy(mempcpy(found, folder, length), length ? "/" : ""), name);
    struct stat status;
    if (bf_files_stat(bf_own_files(), AT(found), &status, 0)) continue;
    if (S_ISREG(status.st_mode) && !bf_files_access(bf_own_files(), AT(found), X_OK, 0)) return 0;
    result = -EACCES;
  }
  return result;
}

static int exec(const program_starter *unused __attribute__((unused)), const char *path, char *const words[],
                char *const variables[]) {
  return (int)BF_CALL(bf_own_files(), SYS_execve, path, words, variables);
}

static const program_starter executor = {.start = exec};

HOOK(int, execve, const char *path, char *const words[], char *const variables[]) {
  return (int)with_errno(start_file(&executor, path, words, variables));
}

HOOK(int, execvpe, const char *name, char *const words[], char *const variables[]) {
  char found[PATH_MAX];
  const char *path = strchr(name, '/') ? name : found;
  int result = path == found ? find_on_path(name, found) : 0;
  if (!result) result = start_file(&executor, path, words, variables);
  if (result == -ENOEXEC) result = interpret(&executor, SHELL, NULL, path, words, variables);
  return (int)with_errno(result);
}

HOOK(int, execv, const char *path, char *const words[]) { return hook_execve(path, words, environ); }
HOOK(int, execvp, const char *name, char *const words[]) { return hook_execvpe(name, words, environ); }

/* Gathers the words of execl, and the environment that follows them in execle. */
static int exec_list(__typeof__(hook_execve) *execute, const char *path, const char *first, va_list rest,
                     bool has_variables) {
  size_t count = 1;
  va_list counted;
  va_copy(counted, rest);
  for (const char *word = first; word; word = va_arg(counted, const char *)) count++;
  va_end(counted);
  char **words = alloca(count * sizeof *words);
  words[0] = (char *)first;
  for (size_t i = 1; i < count; i++) words[i] = va_arg(rest, char *);
  return execute(path, words, has_variables ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST_HOOK(name, execute, has_variables)                                                         \
  HOOK(int, name, const char *path, const char *first, ...) {                                                \
    va_list rest;                                                                                            \
    va_start(rest, first);                                                                                   \
    int result = exec_list(execute, path, first, rest, has_variables);                                       \
    va_end(rest);                                                                                            \
    return result;                                                                                           \
  }
EXEC_LIST_HOOK(execl, hook_execve, false)
EXEC_LIST_HOOK(execle, hook_execve, true)
EXEC_LIST_HOOK(execlp, hook_execvpe, false)

static int spawn(const program_starter *starter, const char *path, char *const words[],
                 char *const variables[]);

HOOK(int, posix_spawn, pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
     const posix_spawnattr_t *attributes, char *const words[], char *const variables[]) {
  return -start_file(&(program_starter){spawn, pid, actions, attributes}, path, words, variables);
}

static int spawn(const program_starter *starter, const char *path, char *const words[],
                 char *const variables[]) {
  return -NEXT(posix_spawn)(starter->pid, path, starter->actions, starter->attributes, words, variables);
}

HOOK(int, posix_spawnp, pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
     const posix_spawnattr_t *attributes, char *const words[], char *const variables[]) {
  char found[PATH_MAX];
  const char *path = strchr(name, '/') ? name : found;
  int result = path == found ? find_on_path(name, found) : 0;
  return result ? -result : hook_posix_spawn(pid, path, actions, attributes, words, variables);
}

/* posix_spawn opens these paths by itself, so they are translated as they are added. */
HOOK(int, posix_spawn_file_actions_addopen, posix_spawn_file_actions_t *actions, int fd, const char *path,
     int flags, mode_t mode) {
  char real_path[PATH_MAX];
  if (flags & BF_WRITING_FLAGS) {
    int result = bf_files_prepare_open(bf_own_files(), AT(path), flags, real_path);
    if (result < 0) return -result;
    if (result) path = real_path;
  } else if (!bf_locate(&path, BF_FOLLOW, real_path)) {
    return errno;
  }
  return NEXT(posix_spawn_file_actions_addopen)(actions, fd, path, flags, mode);
}

HOOK(int, posix_spawn_file_actions_addchdir_np, posix_spawn_file_actions_t *actions, const char *path) {
  char real_path[PATH_MAX];
  return bf_locate(&path, BF_FOLLOW, real_path) ? NEXT(posix_spawn_file_actions_addchdir_np)(actions, path)
                                                : errno;
}
