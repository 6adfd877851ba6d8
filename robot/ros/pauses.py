"""Keeping a node that has deadlines from pausing for its own housekeeping."""

import atexit
import ctypes
import gc
import sys

_MCL_CURRENT = 1


def forestall_pauses() -> bool:
    """Call it once the node is built. Returns whether its memory could be locked.

    A full collection walks all that the imports made, and the kernel evicts code that seldom runs, such as
    that of a stop, and reads it from the disk again when it is needed.
    """
    gc.collect()
    gc.freeze()
    # A node that is never collected does not say goodbye, and its peers go on counting its servers.
    atexit.register(gc.unfreeze)
    return sys.platform == "linux" and not ctypes.CDLL(None).mlockall(_MCL_CURRENT)
