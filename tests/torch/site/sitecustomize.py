"""Lets PyTorch's autograd thread finish before Python exits, however busy the machine is.

After backward() that thread takes the GIL to drop its task. If Python has begun to finalize by then, the
process aborts with "terminate called without an active exception", whatever the script did.
"""

import atexit
import sys
import time


@atexit.register
def yield_to_autograd():
    if "torch" in sys.modules:
        time.sleep(0.1)
