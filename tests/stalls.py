"""Evidence that the computer did not keep real time, so that a gate which stopped the arm was right to.

As a program, it prints every pause that a sleeper on any core has had, until its input ends.
"""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

NOTABLE = 0.08
_LAG = re.compile(r"fell ([\d.]+) s behind real time")
_LATE = re.compile(r"the age of the joint readings is ([\d.]+) s")


class StalledError(Exception):
    """`make test-ros` runs a test again for this failure, and for no other."""


def sim_lags(output):
    return [float(seconds) for seconds in _LAG.findall(output)]


def late_readings(output):
    """Fast DDS can hold up joint states that were sent on time, and no sleeper sees that."""
    return [float(seconds) for seconds in _LATE.findall(output)]


class Witness:
    def __init__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-S", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.pid = int(self._process.stdout.readline())
        os.set_blocking(self._process.stdout.fileno(), False)

    def pauses(self):
        """Since it was last asked, in seconds."""
        return [float(word) for word in (self._process.stdout.buffer.read() or b"").split()]

    def close(self):
        self._process.stdin.close()
        self._process.wait()
        self._process.stdout.close()


@contextmanager
def blaming(stalls):
    """Turns a failure into a StalledError if `stalls()` then gives any."""
    try:
        yield
    except Exception as error:
        if longest := max(stalls(), default=0.0):
            raise StalledError(f"the computer stalled for {longest:.2f} s, and then: {error}") from error
        raise


def _sleep_on(core, started):
    os.sched_setaffinity(0, {core})
    woke = time.monotonic()
    started.wait()
    while True:
        time.sleep(0.01)
        slept, woke = woke, time.monotonic()
        if woke - slept > NOTABLE:
            os.write(1, f"{woke - slept:.3f}\n".encode())


if __name__ == "__main__":
    cores = os.sched_getaffinity(0)
    all_started = threading.Barrier(len(cores), lambda: print(os.getpid(), flush=True))
    for each in cores:
        threading.Thread(target=_sleep_on, args=(each, all_started), daemon=True).start()
    sys.stdin.read()
