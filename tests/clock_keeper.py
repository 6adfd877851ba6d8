"""Keeps the patient clock: `clock_keeper.py FILE PID`, until its input ends.

It lets the clock run a few milliseconds at a time, so the clock stands still when the whole computer does.
It takes off the time that PID or a descendant has waited for a core. Time spent computing counts in full.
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
_SLACK, _MOST_OWED = 0.004, 0.1
"""The clock is held once it owes the first for waits, and never owes more than the second."""
_CRAWL = 0.0005
"""Each period. A process that spins until some time has come must not wait for ever."""
_RECOUNT = 0.1


def numbers_in(path):
    with Path(path).open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("d")


def _threads_under(pid):
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            yield thread
            with suppress(OSError):
                for child in set(map(int, (thread / "children").read_text().split())) - {os.getpid()}:
                    yield from _threads_under(child)


class _Thread:
    def __init__(self, folder):
        self._files = [os.open(folder / name, os.O_RDONLY) for name in ("stat", "schedstat")]
        self._was_ready, self._ran, self._waited = self._read()

    def _read(self):
        status, times = (os.pread(file, 64, 0) for file in self._files)
        ran, waited, _ = (int(value) / 1e9 for value in times.split())
        return status.rpartition(b") ")[2][:1] == b"R", ran, waited

    def wait_in(self, passed):
        is_ready, ran, waited = self._read()
        # The kernel counts a wait only when it is over.
        is_starved = is_ready and self._was_ready and ran == self._ran
        more = max(waited - self._waited, passed * is_starved)
        self._was_ready, self._ran, self._waited = is_ready, ran, self._waited + more
        return more

    def close(self):
        for file in self._files:
            os.close(file)


class _Threads:
    def __init__(self, root):
        self._root, self._threads, self._counted = root, {}, 0.0

    def longest_wait(self, passed):
        if time.monotonic() > self._counted + _RECOUNT:
            self._counted = time.monotonic()
            for folder in set(_threads_under(self._root)) - self._threads.keys():
                with suppress(OSError, ValueError):
                    self._threads[folder] = _Thread(folder)
        waits = [0.0]
        for folder, thread in list(self._threads.items()):
            try:
                waits.append(thread.wait_in(passed))
            except (OSError, ValueError):
                self._threads.pop(folder).close()
        return max(waits)


def keep(path, root):
    numbers, threads, woke, owed = numbers_in(path), _Threads(root), time.monotonic(), 0.0
    numbers[EPOCH], numbers[LIMIT] = time.time() - woke, woke
    print(flush=True)
    while not select.select([sys.stdin], [], [], _PERIOD)[0]:
        owed += threads.longest_wait(time.monotonic() - woke)
        woke, lost = time.monotonic(), numbers[LOST]
        # LOST is written first and read last, so that no reader sees the clock go back.
        numbers[LOST] = max(lost, woke - numbers[LIMIT])
        owed = min(max(owed - (numbers[LOST] - lost), 0.0), _MOST_OWED)
        numbers[LIMIT] = max(numbers[LIMIT], woke - numbers[LOST] + (_CRAWL if owed > _SLACK else _LEASE))


if __name__ == "__main__":
    keep(sys.argv[1], int(sys.argv[2]))
