"""One clock for a test and its nodes, which waits when the computer cannot keep up.

The gate rightly stops the arm when anything is 0.15 s late, so in real time a test would judge the computer.
Only a wait for a core holds this clock. So faults are as late as ever, and slow code fails a test.

`patient_clock.py FILE SCRIPT ARGUMENTS` runs a Python script on the clock that is kept in FILE.
"""

import runpy
import subprocess
import sys
import time
from contextlib import contextmanager
from os import getpid
from time import monotonic as real_monotonic
from unittest.mock import patch

import clock_keeper
from clock_keeper import EPOCH, LIMIT, LOST, numbers_in


class RealClock:
    launcher = ()
    monotonic, time = staticmethod(time.monotonic), staticmethod(time.time)


class PatientClock:
    def __init__(self, path):
        self._numbers, self.launcher = numbers_in(path), (sys.executable, __file__, path)

    def monotonic(self):
        return min(self._numbers[LIMIT], real_monotonic() - self._numbers[LOST])

    def time(self):
        return self.monotonic() + self._numbers[EPOCH]

    @contextmanager
    def in_charge(self):
        """Of this process's ROS time and its timeouts. Timers and DDS stay in real time."""
        from rclpy.clock import ROSClock
        from rclpy.time import Time

        def now(clock):
            return Time(nanoseconds=round(self.time() * 1e9), clock_type=clock.clock_type)

        with patch.object(ROSClock, "now", now), patch.object(time, "monotonic", self.monotonic):
            yield self


@contextmanager
def kept_in(path):
    """It waits for this process and all that it starts. `keeper` is the process that keeps it."""
    path.write_bytes(bytes(24))
    words = [sys.executable, "-S", clock_keeper.__file__, path, str(getpid())]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline()
        clock = PatientClock(path)
        clock.keeper = keeper
        yield clock


if __name__ == "__main__":
    _, file, *sys.argv = sys.argv
    with PatientClock(file).in_charge():
        runpy.run_path(sys.argv[0], run_name="__main__")
