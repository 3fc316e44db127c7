#include "cudnn_helper.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "batchfit/base/text.h"
#include "runtime.h"

static pthread_mutex_t helper_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  pid_t pid, parent; /* `parent` is set by the one try to start it */
  int socket;
} helper;

void sim_records_add(sim_records *records, sim_record head, const void *body) {
  size_t size = head.bytes;
  head.bytes = (size + 7) / 8 * 8;
  records->bytes = bf_checked(realloc(records->bytes, records->size + sizeof head + head.bytes));
  char *end = mempcpy(records->bytes + records->size, &head, sizeof head);
  memset(end, 0, head.bytes);
  if (size) memcpy(end, body, size);
  records->size += sizeof head + head.bytes;
}

/* NULL if the program has not loaded it. */
static char *path_of(const char *library) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  struct link_map *object;
  if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &object)) return NULL;
  dlclose(handle);
  return object->l_name;
}

/* The helper gets none of our preloads, and finds the driver in its own folder. */
static void start_helper(void) {
  char *cudnn = path_of("libcudnn.so.9");
  const char *users = getenv("LD_LIBRARY_PATH");
  Dl_info self;
  int ends[2];
  helper.parent = getpid();
  if (!cudnn || !path_of("libtorch_cuda.so") || !dladdr((void *)start_helper, &self) ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
    return;
  int length = (int)(basename(self.dli_fname) - self.dli_fname);
  char *program BF_FREED = bf_text_format("%.*scudnn/cudnn-engines", length, self.dli_fname);
  char *path BF_FREED =
      bf_text_format("LD_LIBRARY_PATH=%.*scudnn:%s", length, self.dli_fname, users ? users : "/");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (posix_spawn(&helper.pid, program, &actions, NULL, (char *[]){program, cudnn, NULL},
                  (char *[]){path, NULL}))
    helper.pid = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  helper.socket = ends[0];
}

/* So that the command leaves no process behind. The helper also ends by itself, if we are killed. */
__attribute__((destructor)) static void stop_helper(void) {
  if (!helper.pid || helper.parent != getpid()) return;
  shutdown(helper.socket, SHUT_RDWR);
  TEMP_FAILURE_RETRY(waitpid(helper.pid, NULL, 0));
  helper.pid = 0;
}

/* In the form of cuDNN's own JSON. Its choices depend on neither the clocks nor the cache. */
static char *properties_json(void) {
  int device = 0;
  struct cudaDeviceProp card = {0};
  cudaGetDevice(&device);
  cudaGetDeviceProperties(&card, device);
  return bf_text_format(
      "{\"deviceVer\":%d,\"multiProcessorCount\":%d,\"maxSharedMemoryPerBlockOptin\":%zu,"
      "\"reservedSharedMemoryPerBlock\":%zu,\"maxCtasPerSM\":%d,\"maxThreadsPerSM\":%d,\"totalGlobalMem\":%zu,"
      "\"l2CacheSize\":%d,\"memoryBusWidth\":%d,\"smClockRateKHz\":1500000,\"memClockRateKHz\":1500000,"
      "\"warpSize\":32,\"maxSharedMemoryPerBlock\":49152,\"oversizedSharedMemoryPerBlock\":0,"
      "\"maxRegistersPerSM\":65536,\"regsPerBlock\":65536,\"maxThreadsPerBlock\":1024,"
      "\"maxBlockSize\":[1024,1024,64],\"maxGridSize\":[2147483647,65535,65535],\"supportCoopLaunch\":1,"
      "\"pciDeviceId\":0,\"isTccDriver\":0,\"smCountOrigin\":0,\"cudaDeviceId\":0,\"driverVer\":%d,"
      "\"deviceName\":\"Simulated\"}",
      card.major * 100 + card.minor * 10, card.multiProcessorCount, card.sharedMemPerBlockOptin,
      card.reservedSharedMemPerBlock, card.maxBlocksPerMultiProcessor, card.maxThreadsPerMultiProcessor,
      card.totalGlobalMem, card.l2CacheSize, card.memoryBusWidth, CUDART_VERSION);
}

/* Makes the records the body of one with this head. */
static void enclose(sim_records *records, sim_record head) {
  sim_records whole = {0};
  head.bytes = records->size;
  sim_records_add(&whole, head, records->bytes);
  free(records->bytes);
  *records = whole;
}

static sim_records question_of(const sim_records *attributes) {
  char *json BF_FREED = properties_json();
  size_t length = strlen(json);
  sim_records question = {0};
  sim_records_add(
      &question,
      (sim_record){CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, (int64_t)length, length + 1},
      json);
  enclose(&question, (sim_record){.name = CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR});
  enclose(&question,
          (sim_record){CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, CUDNN_TYPE_BACKEND_DESCRIPTOR, .count = 1});
  question.bytes = bf_checked(realloc(question.bytes, question.size + attributes->size));
  memcpy(question.bytes + question.size, attributes->bytes, attributes->size);
  question.size += attributes->size;
  enclose(&question, (sim_record){.name = CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR});
  return question;
}

/* Sends or receives all the bytes, whatever signals arrive. */
static bool transfer(char *bytes, size_t size, bool sends) {
  for (ssize_t done; size; bytes += done, size -= (size_t)done) {
    done = TEMP_FAILURE_RETRY(sends ? send(helper.socket, bytes, size, MSG_NOSIGNAL)
                                    : recv(helper.socket, bytes, size, 0));
    if (done <= 0) return false;
  }
  return true;
}

sim_engines sim_ask_for_engines(const sim_records *attributes) {
  sim_engines engines = {0};
  HOLD(&helper_lock);
  if (helper.parent != getpid()) {
    helper.pid = 0;
    start_helper();
  }
  if (!helper.pid) return engines;
  sim_records question = question_of(attributes);
  if (!transfer(question.bytes, question.size, true) || !transfer((char *)&engines, sizeof engines, false)) {
    engines.count = 0;
    stop_helper();
  }
  free(question.bytes);
  return engines;
}
