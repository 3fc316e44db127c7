/* Memory from cuMemCreate. It belongs to no context, and lasts until its last handle, mapping and binding go.
 */
#pragma once

#include <stdint.h>

/* Ends the bindings of a sparse array or multicast object that is gone. */
void bf_physical_unbind(uint64_t owner);
