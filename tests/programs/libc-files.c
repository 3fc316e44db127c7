/* Uses the functions of libc that reach files by their own inner calls, and checks that each sees what the
 * others did. It expects the files `model` and `old/1`. */
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(condition) must(condition, #condition)

static void must(bool holds, const char *what) {
  if (holds) return;
  perror(what);
  exit(EXIT_FAILURE);
}

static bool writes(const char *path, const char *mode, const char *text) {
  FILE *file = fopen(path, mode);
  return file && fputs(text, file) >= 0 && !fclose(file);
}

static bool holds(const char *path, const char *text) {
  char found[64] = "";
  FILE *file = fopen(path, "re");
  return file && fread(found, 1, sizeof found - 1, file) && !fclose(file) && !strcmp(found, text);
}

static void use_streams(void) {
  MUST(writes("model", "a", "more") && holds("model", "precious\nmore") && !writes("model", "wx", "x"));
  MUST(writes("model", "r+", "P") && holds("model", "Precious\nmore"));
  MUST(freopen("model", "w", stdout) && puts("again") >= 0 && !fflush(stdout) && holds("model", "again\n"));
  MUST(!syscall(SYS_renameat2, AT_FDCWD, "model", AT_FDCWD, "old", RENAME_EXCHANGE) &&
       holds("old", "again\n"));
  MUST(!remove("old") && !rename("model", "old"));
}

static void list_folders(void) {
  struct dirent **names;
  glob_t found;
  MUST(writes("old/2", "w", "x") && writes("old/3", "w", "x") && !remove("old/1"));
  MUST(scandir("old", &names, NULL, alphasort) == 4 && !strcmp(names[2]->d_name, "2"));
  for (int i = 0; i < 4; i++) free(names[i]);
  free(names);
  MUST(!glob("o*/*", 0, NULL, &found) && found.gl_pathc == 2 && !strcmp(*found.gl_pathv, "old/2"));
  globfree(&found);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *place __attribute__((unused))) {
  return remove(path);
}

static void use_temporary_files(void) {
  char folder[] = "tmpXXXXXX", file[] = "XXXXXX.txt", current[PATH_MAX], real[PATH_MAX];
  MUST(mkdtemp(folder) && realpath(folder, real) && !chdir(folder) && getcwd(current, sizeof current));
  MUST(!strcmp(current, real) && !strstr(current, ".batchfit") && !statvfs(".", &(struct statvfs){0}));
  MUST(mkstemps(file, 4) >= 0 && !access(file, W_OK) && !chdir(".."));
  MUST(!nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) && access(folder, F_OK));
  FILE *unnamed = tmpfile();
  MUST(unnamed && !fclose(unnamed));
}

/* These are left behind on purpose. */
static void use_shared_memory(const char *name) {
  int value = 0;
  MUST(shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600) >= 0 && shm_open(name, O_RDONLY, 0) >= 0);
  sem_t *made = sem_open(name, O_CREAT | O_EXCL, 0600, 2), *again = sem_open(name, O_CREAT, 0600, 9);
  MUST(made && again && !sem_post(made) && !sem_getvalue(again, &value) && value == 3 && !sem_close(again));
}

static void run_programs(void) {
  pid_t child;
  int status;
  posix_spawn_file_actions_t actions;
  MUST(!symlink("/bin/sh", "shell") && writes("script", "w", "#!./shell -e\ncat old/2; echo $0 $1") &&
       !chmod("script", 0700));
  MUST(!posix_spawn_file_actions_init(&actions) &&
       !posix_spawn_file_actions_addopen(&actions, 1, "old/3", O_WRONLY, 0));
  MUST(!posix_spawnp(&child, "./script", &actions, NULL, (char *[]){"script", "one", NULL}, environ));
  MUST(waitpid(child, &status, 0) == child && !status && holds("old/3", "x./script one\n"));
  posix_spawn_file_actions_destroy(&actions);
}

int main(int argc, char **argv) {
  MUST(argc == 2);
  use_streams();
  list_folders();
  use_temporary_files();
  use_shared_memory(argv[1]);
  run_programs();
  return EXIT_SUCCESS;
}
