"""Keeps the patient clock: `clock_keeper.py FILE PID`, until its input ends.

It lets the clock run a few milliseconds at a time, so the clock stands still when the whole computer does.
It slows it to a crawl while PID or any descendant has been wanting a core or the disk for too long.
"""

import mmap
import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path

LOST, LIMIT, EPOCH = range(3)
"""In the file. The clock shows the monotonic time less LOST, but at most LIMIT. EPOCH makes it a date."""
_PERIOD = 0.007
"""Out of step with the nodes' timers."""
_LEASE = 0.02
_SLACK = 0.03
"""Work that takes less than this passes in real time."""
_CRAWL = 0.0005
"""Each period. A process that spins until some time has come must not wait for ever."""
_CENSUS = 0.1


def numbers_in(path):
    with Path(path).open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("d")


def _threads_under(pid):
    """The status files of each process's threads."""
    found = {}
    with suppress(OSError):
        found[pid] = []
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                found[pid].append(os.open(thread / "stat", os.O_RDONLY))
                for child in set(map(int, (thread / "children").read_text().split())) - {os.getpid()}:
                    found |= _threads_under(child)
    return found


def _is_busy(status):
    try:
        return os.pread(status, 64, 0).rpartition(b") ")[2][:1] in (b"R", b"D")
    except ProcessLookupError:
        return False


class _Workloads:
    def __init__(self, root):
        self._root, self._threads, self._counted, self._backlogs = root, {}, 0.0, {}

    def is_any_behind(self, passed):
        if time.monotonic() > self._counted + _CENSUS:
            for statuses in self._threads.values():
                for status in statuses:
                    os.close(status)
            self._threads, self._counted = _threads_under(self._root), time.monotonic()
        for pid, statuses in self._threads.items():
            # One glimpse of rest does not clear it: threads that hand over the interpreter all seem asleep.
            change = passed if any(map(_is_busy, statuses)) else -2 * passed
            self._backlogs[pid] = min(max(self._backlogs.get(pid, 0.0) + change, 0.0), _SLACK)
        return any(self._backlogs[pid] == _SLACK for pid in self._threads)


def keep(path, root):
    numbers, workloads, woke = numbers_in(path), _Workloads(root), time.monotonic()
    numbers[EPOCH], numbers[LIMIT] = time.time() - woke, woke
    print(flush=True)
    while not select.select([sys.stdin], [], [], _PERIOD)[0]:
        is_behind = workloads.is_any_behind(min(time.monotonic() - woke, _LEASE))
        woke = time.monotonic()
        # LOST is written first and read last, so that no reader sees the clock go back.
        numbers[LOST] = max(numbers[LOST], woke - numbers[LIMIT])
        numbers[LIMIT] = max(numbers[LIMIT], woke - numbers[LOST] + (_CRAWL if is_behind else _LEASE))


if __name__ == "__main__":
    keep(sys.argv[1], int(sys.argv[2]))
