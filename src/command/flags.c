#include "batchfit/command/flags.h"

#include <ctype.h>
#include <string.h>

#include "batchfit/command/names.h"

static const char batch_names[] =
    "batch batch_size batchsize bs bsz train_batch_size train_bs micro_batch_size "
    "per_device_train_batch_size per_gpu_train_batch_size per_device_batch_size batch_size_per_gpu "
    "device_batch_size device_train_microbatch_size train_micro_batch_size_per_gpu";

static bool is_well_known(const char *written, size_t length) {
  const char *dot = memrchr(written, '.', length);
  const char *start = dot ? dot + 1 : written + strspn(written, "-+");
  char name[40] = "";
  length -= (size_t)(start - written);
  if (length >= sizeof name) return false;
  for (size_t i = 0; i < length; i++)
    name[i] = (char)(start[i] == '-' ? '_' : tolower((unsigned char)start[i]));
  return bf_word_in_list(name, batch_names);
}

/* -b can mean much else, so it counts only where no other flag is well known. */
static bool is_batch_flag(char *const words[], const char *word, size_t length) {
  if (length != 2 || strncmp(word, "-b", length) != 0) return is_well_known(word, length);
  for (; *words; words++)
    if (strpbrk(*words, "-=") && is_well_known(*words, strcspn(*words, "="))) return false;
  return true;
}

bool bf_next_batch_flag(char *const words[], size_t *from, bf_flag *flag) {
  for (size_t i = *from; words[i]; i++) {
    const char *word = words[i];
    size_t length = strcspn(word, "=");
    bool joined = word[length] == '=', apart = !joined && *word == '-' && words[i + 1];
    if (!(joined || apart) || !is_batch_flag(words, word, length)) continue;
    *flag = (bf_flag){word, (int)length, i + apart, apart ? words[i + 1] : word + length + 1};
    *from = i + 1;
    return true;
  }
  return false;
}

bool bf_suggests_batch_size(const char *written) {
  bf_name name = bf_name_split(written);
  if (bf_name_has(&name, "eval evaluation val valid validation dev test")) return false;
  for (size_t i = 0; i < name.count; i++) {
    const char *word = name.words[i], *before = i ? name.words[i - 1] : "";
    const char *after = i + 1 < name.count ? name.words[i + 1] : "";
    if (bf_word_in_list(word, "batchsize batchsz microbatchsize minibatchsize bs bsz mbs gbs")) return true;
    /* Not --batch_norm or --log_every_n_batch. */
    if (bf_word_in_list(word, "batch microbatch minibatch ubatch") && !bf_name_has(&name, "every") &&
        (!*after || bf_word_in_list(after, "size sizes sz per tokens")))
      return true;
    if (bf_word_in_list(before, "samples imgs images videos") && !strcmp(word, "per") &&
        bf_word_in_list(after, "gpu device"))
      return true;
  }
  return false;
}
