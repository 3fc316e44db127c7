#include "batchfit/flags.h"

#include <ctype.h>
#include <string.h>

static const char *const batch_names[] = {"batch",
                                          "batch_size",
                                          "batchsize",
                                          "bs",
                                          "bsz",
                                          "train_batch_size",
                                          "train_bs",
                                          "micro_batch_size",
                                          "per_device_train_batch_size",
                                          "per_gpu_train_batch_size",
                                          "per_device_batch_size",
                                          "batch_size_per_gpu",
                                          "device_batch_size",
                                          "device_train_microbatch_size",
                                          "train_micro_batch_size_per_gpu",
                                          NULL};

static const char *const output_names[] = {
    "output",          "output_dir", "output_path", "output_folder",    "out",         "out_dir",
    "outdir",          "save",       "save_dir",    "save_path",        "save_folder", "checkpoint_dir",
    "checkpoints_dir", "ckpt_dir",   "model_dir",   "train_dir",        "work_dir",    "workdir",
    "exp_dir",         "result_dir", "results_dir", "default_root_dir", "dirpath",     NULL};

static bool is_one_of(const char *const names[], const char *written, size_t length) {
  const char *dot = memrchr(written, '.', length);
  const char *start = dot ? dot + 1 : written + strspn(written, "-+");
  char name[40] = "";
  length -= (size_t)(start - written);
  if (length >= sizeof name) return false;
  for (size_t i = 0; i < length; i++)
    name[i] = (char)(start[i] == '-' ? '_' : tolower((unsigned char)start[i]));
  for (; *names; names++)
    if (!strcmp(name, *names)) return true;
  return false;
}

bool bf_next_flag(char *const words[], bf_flag_kind kind, size_t *from, bf_flag *flag) {
  for (size_t i = *from; words[i]; i++) {
    const char *word = words[i];
    size_t length = strcspn(word, "=");
    bool joined = word[length] == '=', apart = !joined && *word == '-' && words[i + 1];
    if (!(joined || apart) || !is_one_of(kind == BF_BATCH_FLAG ? batch_names : output_names, word, length))
      continue;
    *flag = (bf_flag){word, (int)length, i + apart, apart ? words[i + 1] : word + length + 1};
    *from = i + 1;
    return true;
  }
  return false;
}
