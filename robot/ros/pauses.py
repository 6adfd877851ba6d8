"""Keeping a node that has deadlines from pausing for its own housekeeping."""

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
    return sys.platform == "linux" and not ctypes.CDLL(None).mlockall(_MCL_CURRENT)
