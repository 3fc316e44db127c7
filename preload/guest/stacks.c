#include "stacks.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>

#include "batchfit/map.h"
#include "locks.h"
#include "membership.h"

#ifndef BF_LIBUNWIND
#define BF_LIBUNWIND "libunwind.so.8" /* a package brings its own, under another name */
#endif

/* Room for our own frames, which are dropped. */
#define RAW_FRAMES (BF_MAX_FRAMES + 8)

typedef int backtrace_function(void **addresses, int most);

typedef struct {
  void *addresses[RAW_FRAMES];
  int depth;
  bf_address frames[RAW_FRAMES];
} raw_stack;

static backtrace_function *_Atomic unwind;

static struct {
  bf_lock lock;
  bf_map sites;   /* by the hash of a stack and its account */
  bf_map modules; /* by the address of a module's program headers */
} known;
BF_FORGET_AT_FORK(known)

/* Privately: libunwind also defines the functions that C++ throws with, and they must not displace libgcc's.
 * It cleans up after a thread later than ThreadSanitizer can bear, so there glibc's slower unwinder does the
 * work, as it does where libunwind is missing. That one loads libgcc at its first call. */
void bf_stacks_prepare(void) {
  if (unwind) return;
  int saved_errno = errno;
  void *library = dlsym(RTLD_DEFAULT, "__tsan_init") ? NULL : dlopen(BF_LIBUNWIND, RTLD_NOW | RTLD_LOCAL);
  backtrace_function *found = library ? dlsym(library, "unw_backtrace") : NULL;
  if (!found) backtrace(&(void *){0}, 1);
  unwind = found ? found : backtrace;
  dlerror();
  errno = saved_errno;
}

void bf_stacks_use(backtrace_function *unwinder) { unwind = unwinder; }

static bool recall(const bf_map *map, uint64_t key, uint64_t *value) {
  BF_HOLD(known.lock);
  return bf_map_get(map, key, value);
}

static void memorize(bf_map *map, uint64_t key, uint64_t value) {
  BF_HOLD(known.lock);
  uint64_t *entry = bf_map_put(map, key);
  if (entry) *entry = value;
}

static uint8_t number_of(const struct dl_phdr_info *module) {
  uint64_t number = BF_NO_MODULE;
  if (recall(&known.modules, (uintptr_t)module->dlpi_phdr, &number)) return number;
  char *path = realpath(module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe", NULL);
  if (path) {
    bf_member_lock();
    number = bf_sites_add_module(&bf_member.ledger->sites, path);
    bf_member_unlock();
  }
  free(path);
  memorize(&known.modules, (uintptr_t)module->dlpi_phdr, number);
  return number;
}

static int place_frames(struct dl_phdr_info *module, size_t size, void *raw) {
  (void)size;
  raw_stack *stack = raw;
  for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
    for (int i = 0; i < stack->depth; i++) {
      uintptr_t offset = (uintptr_t)stack->addresses[i] - module->dlpi_addr;
      if (offset - part->p_vaddr < part->p_memsz) stack->frames[i] = (bf_address){offset, number_of(module)};
    }
  }
  return 0;
}

static uint16_t add_site(raw_stack *raw, uint16_t account) {
  for (int i = 0; i < raw->depth; i++)
    raw->frames[i] = (bf_address){(uintptr_t)raw->addresses[i], BF_NO_MODULE};
  dl_iterate_phdr(place_frames, raw);
  int first = 0;
  while (first < raw->depth && raw->frames[first].module == raw->frames[0].module) first++;
  bf_stack stack = {0};
  while (first < raw->depth && stack.depth < BF_MAX_FRAMES)
    stack.frames[stack.depth++] = raw->frames[first++];

  bf_member_lock();
  uint16_t site = bf_sites_add(&bf_member.ledger->sites, bf_member.ticket, account, &stack);
  bf_member_unlock();
  return site;
}

static uint64_t hash_of(const raw_stack *stack, uint16_t account) {
  uint64_t hash = account;
  for (int i = 0; i < stack->depth; i++)
    hash = ((hash ^ hash >> 32) + (uintptr_t)stack->addresses[i]) * 0x9e3779b97f4a7c15U;
  return hash | 1;
}

uint16_t bf_stacks_site(uint16_t account) {
  bf_stacks_prepare();
  int saved_errno = errno;
  raw_stack stack;
  stack.depth = unwind(stack.addresses, RAW_FRAMES);
  uint64_t hash = hash_of(&stack, account), site = BF_NO_SITE;
  if (stack.depth > 0 && !recall(&known.sites, hash, &site)) {
    site = add_site(&stack, account);
    if (site) memorize(&known.sites, hash, site);
  }
  errno = saved_errno;
  return site;
}
