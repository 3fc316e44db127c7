#include "batchfit/base/text.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

char *bf_text_vformat(const char *format, va_list arguments) {
  char *text;
  return bf_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *bf_text_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = bf_text_vformat(format, arguments);
  va_end(arguments);
  return text;
}

/* Writes \xNN for what is not printable, except for the ASCII characters in `kept`. */
static void escape(FILE *out, const char *text, const char *kept, const char *backslashed) {
  for (size_t left = strlen(text), length; left; text += length, left -= length) {
    wchar_t character = 0;
    length = mbrtowc(&character, text, left, &(mbstate_t){0});
    if (length <= left && (iswprint((wint_t)character) || strchr(kept, *text))) {
      if (strchr(backslashed, *text)) fputc('\\', out);
      fwrite(text, 1, length, out);
    } else {
      fprintf(out, "\\x%02x", (unsigned char)*text);
      length = 1;
    }
  }
}

static char *escaped(const char *text, const char *kept) {
  char *result;
  size_t size;
  FILE *out = bf_checked(open_memstream(&result, &size));
  escape(out, text, kept, "");
  fclose(out);
  return result;
}

char *bf_text_valid(const char *text) { return escaped(text, "\a\b\t\n\v\f\r\033"); }

char *bf_text_printable(const char *text) { return escaped(text, "\t"); }

static void quote(FILE *out, const char *word) {
  char *printable BF_FREED = escaped(word, "");
  if (*word && !word[strspn(word, PLAIN)]) {
    fputs(word, out);
  } else if (strcmp(word, printable) != 0) {
    fputs("$'", out);
    escape(out, word, "", "\\'");
    fputc('\'', out);
  } else {
    fputc('\'', out);
    for (; *word; word++) {
      if (*word == '\'') fputs("'\\'", out);
      fputc(*word, out);
    }
    fputc('\'', out);
  }
}

char *bf_text_shell(char *const words[]) {
  char *result;
  size_t size;
  FILE *out = bf_checked(open_memstream(&result, &size));
  for (size_t i = 0; words[i]; i++) {
    if (i) fputc(' ', out);
    quote(out, words[i]);
  }
  fclose(out);
  return result;
}

char *bf_expand_home(const char *path) {
  const char *home = *path == '~' && (!path[1] || path[1] == '/') ? getenv("HOME") : NULL;
  return bf_text_format("%s%s", home ? home : "", home ? path + 1 : path);
}
