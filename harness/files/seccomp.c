#include "seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "batchfit/files/requests.h"
#include "batchfit/files/writes.h"
#include "newer.h"

#ifdef __x86_64__
#define OUR_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OUR_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define MOST_STEPS 1024

/* The filter reads 32 bits at a time, and both our machines are little-endian. */
#define ARGUMENT(index) (offsetof(struct seccomp_data, args) + (size_t)(index) * sizeof(uint64_t))
#define CALLER_HIGH_HALF (offsetof(struct seccomp_data, instruction_pointer) + sizeof(uint32_t))

typedef struct {
  struct sock_filter steps[MOST_STEPS];
  unsigned short count;
} filter_program;

static void add(filter_program *program, uint16_t code, uint32_t operand) {
  program->steps[program->count++] = (struct sock_filter)BPF_STMT(code, operand);
}

/* Returns `action` if the word at `offset` equals `operand` (BPF_JEQ), or has any of its bits (BPF_JSET). */
static void return_if(filter_program *program, size_t offset, uint16_t test, uint32_t operand,
                      uint32_t action) {
  add(program, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
  program->steps[program->count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, operand, 0, 1);
  add(program, BPF_RET | BPF_K, action);
}

static void add_decision(filter_program *program, const bf_file_call *call) {
  if (call->operation == BF_FILE_UNSUPPORTED) {
    add(program, BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS);
    return;
  }
  const char *letters = call->arguments, *folder = strchr(letters, 'd'), *flags = strchr(letters, 'f');
  if (folder)
    return_if(program, ARGUMENT(folder - letters), BPF_JEQ, (uint32_t)BF_AT_REAL, SECCOMP_RET_ALLOW);
  bool may_only_read = bf_file_operation_only_reads(call->operation);
  if (call->operation == BF_FILE_OPEN && flags) {
    return_if(program, ARGUMENT(flags - letters), BPF_JSET, BF_WRITING_FLAGS, BF_SECCOMP_RET_USER_NOTIF);
    may_only_read = true;
  }
  if (may_only_read) return_if(program, CALLER_HIGH_HALF, BPF_JSET, UINT32_MAX, SECCOMP_RET_ALLOW);
  add(program, BPF_RET | BPF_K, BF_SECCOMP_RET_USER_NOTIF);
}

static void write_program(filter_program *program) {
  bool catches_opens = bf_seccomp_catches_opens();
  add(program, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch));
  program->steps[program->count++] =
      (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OUR_ARCHITECTURE, 1, 0);
  add(program, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  add(program, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
  for (const bf_file_call *call = bf_file_calls; call < bf_file_calls + bf_file_call_count; call++) {
    bf_file_operation operation = call->operation;
    if (!catches_opens &&
        (operation == BF_FILE_OPEN || operation == BF_FILE_XATTR || bf_file_operation_only_reads(operation)))
      continue;
    unsigned short test = program->count++;
    add_decision(program, call);
    program->steps[test] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)call->number, 0,
                                                        (uint8_t)(program->count - test - 1));
  }
  add(program, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
}

bool bf_seccomp_catches_opens(void) {
  struct utsname system;
  return !uname(&system) && strverscmp(system.release, "5.9") >= 0;
}

/* SPEC_ALLOW: before Linux 5.16, any filter also turned on a mitigation that slows the program down. */
static int install(const struct sock_fprog *program) {
  unsigned flags = BF_SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | BF_SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
                    program);
  return (int)(fd < 0 && errno == EINVAL ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program)
                                         : fd);
}

int bf_seccomp_install(void) {
  static filter_program program;
  write_program(&program);
  struct sock_fprog whole = {program.count, program.steps};
  int fd = install(&whole);
  /* Only an administrator may filter a program that can still gain privileges. */
  return fd < 0 && errno == EACCES && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ? install(&whole) : fd;
}
