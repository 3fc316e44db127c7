/* CUPTI crashes without the driver's private tables, even when asked its version. Told that it is not
 * supported, a profiler goes on with the host alone. */
#include "library.h"

SIM_EXPORT int cuptiGetVersion(uint32_t *version) {
  *version = 0;
  return sim_gap(__func__, CUPTI_ERROR_NOT_SUPPORTED);
}

SIM_EXPORT int cuptiGetResultString(int result, const char **text) {
  *text = "not supported by the simulated GPU";
  return 0;
}
