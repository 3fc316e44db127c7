/* The table of all options. It drives the parser and --help, and tests compare --help with the manual and the
 * shell completions. To add an option, add a field to bf_options and a row to table.c. */
#pragma once

#include "options.h"

/* Parses `text` into `field`. Its error completes a sentence that begins with the option and its text. */
typedef bool bf_option_reader(const char *text, void *field, bf_error *error);

typedef struct {
  const char *name;     /* NULL for a group's heading, which `help` holds */
  const char *argument; /* NULL for a switch; in brackets if it may be left out */
  unsigned programs;    /* a set of bf_program_id */
  bf_option_reader *read;
  size_t offset; /* of its field in bf_options */
  const char *help;
  char letter;
  unsigned common_in; /* the programs whose --help shows it first, among those that most people need */
  /* For options of bf-run that a trial's verdict depends on. */
  bool forwarded; /* --launcher passes it, as given, to the bf-cap on each node */
  bool journaled; /* a journal stores it as given, and --resume needs the same again */
} bf_option;

extern const bf_option bf_option_table[];
extern const size_t bf_option_count;
