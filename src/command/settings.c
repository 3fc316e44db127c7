#include "batchfit/command/settings.h"

#include <string.h>

#include "batchfit/base/text.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARACTERS CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789_-+."
#define SEPARATORS " \t\r\n;&|()<>,[]{}"
/* Limits the recursion into scripts within scripts, and into the parts of a=b=c. */
#define MAX_DEPTH 8

typedef struct {
  bf_settings *settings;
  char *previous; /* the last word, without its = or colon, if it could be a name */
  bool marked;    /* that word had an =, a colon or a leading dash */
} reader;

static void add(bf_settings *settings, const char *name, const char *value) {
  bool full = !(settings->count & (settings->count + 1)); /* the capacity is always 2^n - 1 */
  if (full)
    settings->list =
        bf_checked(reallocarray(settings->list, 2 * settings->count + 1, sizeof *settings->list));
  settings->list[settings->count++] = (bf_setting){bf_checked(strdup(name)), bf_checked(strdup(value))};
}

/* OUTPUT_DIR and trainer.logdir are keys. A plain word is a subcommand or an argument. */
static bool is_key(const char *word) { return strpbrk(word, CAPITALS "_."); }

static void read_text(bf_settings *settings, const char *text, int depth);

static void read_word(reader *r, const char *word, int depth) {
  size_t length = strspn(word, NAME_CHARACTERS);
  bool joined = word[length] == '=' || word[length] == ':';
  const char *rest = word + length + joined;
  if (joined && !length && !*rest) {
    r->marked = true;
    return;
  }
  bool named = r->previous && (r->marked || is_key(r->previous));
  add(r->settings, named ? r->previous : "", word);
  free(r->previous);
  r->previous = length && (!*rest || joined) ? bf_checked(strndup(word, length)) : NULL;
  r->marked = joined || *word == '-';

  if (!*rest || depth == MAX_DEPTH) return;
  if (r->previous) read_word(r, rest, strpbrk(rest, SEPARATORS) ? MAX_DEPTH : depth + 1);
  /* `OUT=runs; python train.py` begins like one setting, and is a script. */
  if (strpbrk(word, SEPARATORS)) read_text(r->settings, word, depth + 1);
}

/* Copies the word at `text` without its quotes. Returns its end. */
static const char *unquote(const char *text, char *word) {
  for (char quote = 0; *text && (quote || !strchr(SEPARATORS, *text)); text++) {
    if (quote ? *text == quote : *text == '"' || *text == '\'') {
      quote = (char)(quote ? 0 : *text);
    } else if (*text == '$' && text[1] == '{' && strchr(text, '}')) {
      while (*text != '}') *word++ = *text++;
      *word++ = '}';
    } else {
      text += *text == '\\' && text[1] && quote != '\'';
      *word++ = *text;
    }
  }
  *word = '\0';
  return text;
}

static void read_text(bf_settings *settings, const char *text, int depth) {
  reader r = {.settings = settings};
  char *word BF_FREED = bf_checked(malloc(strlen(text) + 1));
  for (const char *at = text; *(at += strspn(at, SEPARATORS));) {
    if (*at == '#') {
      at += strcspn(at, "\r\n");
    } else if (*at == '\\' && at[1] == '\n') {
      at++;
    } else {
      at = unquote(at, word);
      if (!depth || strcmp(word, text) != 0) read_word(&r, word, depth);
    }
  }
  free(r.previous);
}

void bf_settings_add_words(bf_settings *settings, char *const words[]) {
  reader r = {.settings = settings};
  for (; *words; words++) read_word(&r, *words, 0);
  free(r.previous);
}

void bf_settings_free(bf_settings *settings) {
  for (size_t i = 0; i < settings->count; i++) {
    free(settings->list[i].name);
    free(settings->list[i].value);
  }
  free(settings->list);
  *settings = (bf_settings){0};
}
