#include "system_call.h"

#include <errno.h>
#include <unistd.h>

long bf_call_kernel(long number, const long arguments[6]) {
  long result =
      syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
  return result == -1 ? -errno : result;
}
