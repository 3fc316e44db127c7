/* --template IN:OUT. Before each trial, IN is copied to OUT with its placeholders filled in. OUT is removed
 * after the trial, so an OUT that already exists is the user's file, and is never overwritten. */
#pragma once

#include "../options/options.h"
#include "../system/files.h"
#include "batchfit/files/view.h"

#define BF_MAX_TEMPLATE_BYTES (64 * BF_MIB)

typedef struct {
  char *source; /* IN's path */
  char *bytes;  /* its contents */
  size_t size;
  mode_t mode;
  const char *target; /* OUT's path, which may hold placeholders */
  bool is_real;       /* OUT is a real file even if the trial has a view */
} bf_file_template;

typedef struct {
  size_t count;
  bf_file_template list[BF_MAX_REPEATS];
  bool resuming; /* a crash may have left an OUT behind; it is ours if it holds exactly what we would write */
} bf_file_templates;

bool bf_file_templates_read(bf_file_templates *templates, const bf_options *options, bf_error *error);
/* Fails if `file` is the IN or the OUT of a template. */
bool bf_file_templates_check_apart(const bf_file_templates *templates, const bf_named_file *file,
                                   bf_error *error);
/* `view` may be NULL. Stores the path of each real file it creates in `written`, even if it then fails. The
 * caller removes them. */
bool bf_file_templates_write(const bf_file_templates *templates, const bf_bindings *bindings, bf_view *view,
                             char *written[], bf_error *error);
