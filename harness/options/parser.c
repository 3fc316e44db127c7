#include "parser.h"

#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batchfit/base/text.h"
#include "batchfit/trial/trial.h"
#include "table.h"

/* getopt_long returns this plus the row, so that a long option cannot be confused with a letter. */
#define FIRST_ROW 256

static void print_option(const bf_option *row) {
  int width = row->letter ? printf("  -%c, --%s", row->letter, row->name) : printf("  --%s", row->name);
  if (row->argument) width += printf("%s%s", *row->argument == '[' ? "" : " ", row->argument);
  printf("%*s%s\n", 27 - width, "", row->help);
}

static void print_help(const bf_program *program) {
  const bf_option *end = bf_option_table + bf_option_count;
  printf("%s\nMost people need only these:\n", program->introduction);
  for (const bf_option *row = bf_option_table; row < end; row++)
    if (row->common_in & row->programs & program->id) print_option(row);
  const char *heading = NULL;
  for (const bf_option *row = bf_option_table; row < end; row++) {
    if (!row->name) heading = row->help;
    if (!row->name || !(row->programs & ~row->common_in & program->id)) continue;
    if (heading) printf("\n%s:\n", heading);
    heading = NULL;
    print_option(row);
  }
  printf("\nThe manual is %s(1) and batchfit(7).\n", program->name);
}

static void print_cards(void) {
  printf("%-10s %10s %11s %9s\n", "card", "capability", "memory", "context");
  for (const bf_card *card = bf_cards; card < bf_cards + bf_card_count; card++)
    printf("%-10s %10s %7" PRIu64 " MiB %5" PRIu64 " MiB%s\n", card->name,
           bf_card_format_architecture(card->architecture).text, card->total_mib, card->context_mib,
           card->context_estimated ? " (estimated)" : "");
}

static const bf_option *row_of(int found) {
  for (size_t row = 0; row < bf_option_count; row++)
    if (found == bf_option_table[row].letter || found == FIRST_ROW + (int)row) return &bf_option_table[row];
  return NULL;
}

/* `word` is the argument that getopt_long was looking at when it returned `found`. */
static bool take(bf_options *options, const bf_program *program, int found, const char *word,
                 bf_error *error) {
  const bf_option *row = row_of(found);
  int length = (int)strcspn(word, "=");
  if (found == ':') return bf_fail(error, "%s needs a value; see %s --help", word, program->name);
  if (found == '?' && optopt >= FIRST_ROW)
    return bf_fail(error, "%.*s takes no value; leave it out", length, word);
  if (!row || !row->name)
    return bf_fail(error, "unknown option %.*s; see %s --help, and put -- before the command", length, word,
                   program->name);
  /* Abbreviations are refused, since a later option with the same prefix would break scripts. */
  if (found >= FIRST_ROW && (size_t)length != 2 + strlen(row->name))
    return bf_fail(error, "unknown option %.*s; did you mean --%s?", length, word, row->name);

  bf_error cause;
  options->given[row - bf_option_table] = optarg ? optarg : "";
  if (row->read(optarg, (char *)options + row->offset, &cause)) return true;
  char *text BF_FREED = bf_text_shell((char *[]){optarg, NULL});
  return bf_fail(error, "--%s %.100s %s", row->name, text, cause.message);
}

static bool check_stands_alone(const bf_options *options, bf_error *error) {
  static const char *const allowed[] = {"check", "backend", "simulate", "gpu", NULL};
  if (*options->command) return bf_fail(error, "--check runs its own program; leave out the command");
  for (size_t row = 0; row < bf_option_count; row++) {
    const char *name = options->given[row] ? bf_option_table[row].name : NULL;
    if (name && bf_name_index(allowed, name) < 0)
      return bf_fail(error, "--check takes only --backend, --simulate and --gpu; leave out --%s", name);
  }
  return true;
}

bool bf_options_parse(bf_options *options, const bf_program *program, int argc, char **argv,
                      bf_error *error) {
  struct option names[BF_MAX_OPTIONS + 1] = {0}, *name = names;
  char letters[BF_MAX_OPTIONS + 3] = "+:";
  for (size_t i = 0; i < bf_option_count; i++) {
    const bf_option *row = &bf_option_table[i];
    if (!row->name || !(row->programs & program->id)) continue;
    int takes = !row->argument ? no_argument : *row->argument == '[' ? optional_argument : required_argument;
    *name++ = (struct option){row->name, takes, NULL, FIRST_ROW + (int)i};
    letters[strlen(letters)] = row->letter;
  }
  for (int at = optind, found; (found = getopt_long(argc, argv, letters, names, NULL)) != -1; at = optind)
    if (!take(options, program, found, argv[at], error)) return false;

  if (options->help) print_help(program);
  if (options->version) printf("%s (batchfit) %s\n", program->name, BF_VERSION);
  if (options->list_gpus) print_cards();
  if (options->help || options->version || options->list_gpus) exit(EXIT_SUCCESS);

  options->command = argv + optind;
  options->limits.card = options->cards.items[0];
  options->limits.headroom_given = bf_option_given(options, "headroom");
  options->rules.has_metric = options->metric_regex;
  if (options->cards.count > 1 && program->id != BF_RUN)
    return bf_fail(error, "--gpu names several cards; give one, or compare them with bf-run");
  if (options->check) return check_stands_alone(options, error);
  return *options->command ||
         bf_fail(error, "no command; put it last, as in: %s --budget 8G -- COMMAND", program->name);
}

const char *bf_option_given(const bf_options *options, const char *name) {
  for (size_t row = 0; row < bf_option_count; row++) {
    const char *own = bf_option_table[row].name;
    if (own && options->given[row] && !strcmp(own, name)) return options->given[row];
  }
  return NULL;
}

/* A shell reads `<> word` as opening that word as standard input, for both reading and writing. Almost
 * nothing else leaves a named file open in that way. */
bool bf_check_quoting(bf_error *error) {
  struct stat status;
  if (fstat(STDIN_FILENO, &status) || !S_ISREG(status.st_mode) || !status.st_nlink ||
      (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_RDWR)
    return true;
  char *path BF_FREED = realpath("/proc/self/fd/0", NULL);
  return bf_fail(
      error,
      "the shell took <> for a redirection and opened the next word as a file (%.200s); quote it, as in --bs '<>'",
      path ? path : "standard input");
}
