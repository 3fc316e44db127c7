/* Follows a path through the view, name by name, as the kernel does through the real files. */
#pragma once

#include "batchfit/files/layer.h"

/* A path as a program gives it. */
typedef struct {
  int dir_fd; /* or AT_FDCWD */
  const char *path;
} bf_at;

enum {
  BF_FOLLOW = 1,    /* follow a link at the end. A slash after it has the same effect */
  BF_ENTRY = 2,     /* never follow one, as for unlink or mkdir */
  BF_TO_CHANGE = 4, /* the file is to be changed, so trust no cache */
  BF_QUICK = 8,     /* leave the last name unexamined unless it may have changed */
};

/* What a path leads to. The last name need not exist. */
typedef struct {
  char path[PATH_MAX];   /* in the view */
  char origin[PATH_MAX]; /* the real path; meaningful only if `origin_status` has a mode */
  struct stat origin_status, private_status; /* st_mode is 0 where there is no such file */
  bool is_changed;   /* if not, the kernel would find the same by itself. Set even if the lookup fails */
  bool wants_folder; /* the path ended in a slash */
  bool ends_in_dots; /* or in . or .. */
} bf_place;

int bf_look_up(const bf_files *files, bf_at at, int how, bf_place *place);

/* The mode that decides what kind of file it is; 0 if there is none. */
static inline mode_t bf_place_mode(const bf_place *place) {
  return place->private_status.st_mode ? place->private_status.st_mode : place->origin_status.st_mode;
}

/* Whether the private entry says what the file's mode and times are. */
static inline bool bf_place_is_private(const bf_place *place) {
  mode_t mode = place->private_status.st_mode;
  return mode && !(bf_is_placeholder(mode) && place->origin_status.st_mode);
}

/* The file that has its mode, times and bytes: the private entry, or else the origin. */
int bf_place_real_path(const bf_view *view, const bf_place *place, char real_path[PATH_MAX]);

/* As access(2). */
int bf_place_access(const bf_files *files, const bf_place *place, int mode);

/* Whether changes there are real, as they are in /dev. */
bool bf_place_passes_through(const bf_view *view, const bf_place *place);

/* Gives it a private entry, unless it has one. */
int bf_place_make_private(const bf_files *files, const bf_place *place, bool with_contents);

/* A path that leads to the file of an open descriptor. It is written in `buffer`. */
#define BF_FD_PATH_MAX 48
bf_at bf_at_fd(int fd, char buffer[BF_FD_PATH_MAX]);
