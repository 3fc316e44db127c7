/* cudnn-engines LIBRARY: answers the questions of protocol.h with that cuDNN, until its input ends. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "batchfit/base/memory.h"
#include "protocol.h"

/* The notes by which PyTorch rules an engine out, for torch.backends.cudnn's settings. */
#define RULING_NOTES                                                                                         \
  (1U << CUDNN_NUMERICAL_NOTE_TENSOR_CORE | 1U << CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS |                 \
   1U << CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC)

static int (*create)(int type, void **made);
static int (*destroy)(void *descriptor);
static int (*set)(void *descriptor, int name, int type, int64_t count, const void *elements);
static int (*get)(void *descriptor, int name, int type, int64_t room, int64_t *count, void *elements);
static int (*finalize)(void *descriptor);

/* Those of the present question, and whether any call for it has failed. */
static void **descriptors;
static size_t descriptor_count;
static bool has_failed;

static void *new_descriptor(int type) {
  void *made = NULL;
  has_failed |= create(type, &made) != 0;
  return BF_APPEND(descriptors, descriptor_count) = made;
}

static const sim_record *after(const sim_record *record) {
  return (const sim_record *)((const char *)(record + 1) + record->bytes);
}

static void *build(const sim_record *record) {
  void *made = new_descriptor(record->name);
  for (const sim_record *attribute = record + 1; attribute < after(record) && !has_failed;
       attribute = after(attribute)) {
    void **parts = NULL;
    size_t count = 0;
    for (const sim_record *part = attribute + 1;
         attribute->type == CUDNN_TYPE_BACKEND_DESCRIPTOR && part < after(attribute); part = after(part)) {
      void *built = build(part);
      BF_APPEND(parts, count) = built;
    }
    has_failed = has_failed || set(made, attribute->name, attribute->type, attribute->count,
                                   parts ? (const void *)parts : attribute + 1);
    free(parts);
  }
  has_failed = has_failed || finalize(made);
  return made;
}

static bool read_engine(void *configuration, sim_engine *engine) {
  void *chosen = new_descriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  int notes[SIM_MOST_NOTES];
  int64_t count;
  if (get(configuration, CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &count,
          &engine->workspace_bytes) ||
      get(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, &chosen) ||
      get(chosen, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &count, &engine->index) ||
      get(chosen, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, SIM_MOST_NOTES, &count, notes))
    return false;
  for (int64_t i = 0; i < count; i++) engine->notes |= 1U << notes[i] % SIM_MOST_NOTES;
  return true;
}

/* A program never gets to an engine if an earlier one needs no more memory, and is ruled out by no more.
 * Leaving those out also spares cudnn.benchmark a workspace that would set the peak, and that it does not
 * need. */
static bool is_reachable(const sim_engines *earlier, sim_engine engine) {
  for (const sim_engine *other = earlier->list; other < earlier->list + earlier->count; other++)
    if (other->workspace_bytes <= engine.workspace_bytes && !(other->notes & ~engine.notes & RULING_NOTES))
      return false;
  return true;
}

static sim_engines engines_of(void *heuristic) {
  sim_engines engines = {0};
  int64_t count;
  if (has_failed ||
      get(heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count, NULL))
    return engines;
  size_t first = descriptor_count;
  for (int64_t i = 0; i < count; i++) new_descriptor(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  if (get(heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, count, &count,
          descriptors + first))
    return engines;
  for (int64_t i = 0; i < count && engines.count < SIM_MOST_ENGINES; i++) {
    sim_engine engine = {0};
    if (read_engine(descriptors[first + i], &engine) && is_reachable(&engines, engine))
      engines.list[engines.count++] = engine;
  }
  return engines;
}

static bool answer(sim_record head) {
  sim_record *question = bf_checked(malloc(sizeof head + head.bytes));
  *question = head;
  has_failed = recv(STDIN_FILENO, question + 1, head.bytes, MSG_WAITALL) != (ssize_t)head.bytes;
  sim_engines engines = engines_of(build(question));
  free(question);
  while (descriptor_count) destroy(descriptors[--descriptor_count]);
  return send(STDIN_FILENO, &engines, sizeof engines, MSG_NOSIGNAL) == sizeof engines;
}

int main(int argc, char **argv) {
  void *library = argc == 2 ? dlopen(argv[1], RTLD_LAZY) : NULL;
  if (!library) return EXIT_FAILURE;
  create = dlsym(library, "cudnnBackendCreateDescriptor");
  destroy = dlsym(library, "cudnnBackendDestroyDescriptor");
  set = dlsym(library, "cudnnBackendSetAttribute");
  get = dlsym(library, "cudnnBackendGetAttribute");
  finalize = dlsym(library, "cudnnBackendFinalize");
  for (sim_record head; recv(STDIN_FILENO, &head, sizeof head, MSG_WAITALL) == sizeof head && answer(head);)
    continue;
  _exit(EXIT_SUCCESS); /* the program is waiting to exit, and cuDNN's destructors are slow */
}
