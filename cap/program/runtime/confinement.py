"""What the kernel enforces on a program's process: Landlock, seccomp and resource limits."""

import ctypes
import errno
import math
import os
import resource
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from caprig.cap.program.runtime.limits import Limits

# Enough to compute and to use the one open socket. Every other system call fails with EPERM.
_SYSTEM_CALLS = (
    "brk",
    "clock_gettime",
    "exit",
    "exit_group",
    "futex",
    "mmap",
    "mprotect",
    "mremap",
    "munmap",
    "read",
    "restart_syscall",
    "rt_sigprocmask",
    "rt_sigreturn",
    "write",
)
_PR_SET_PDEATHSIG = 1


class Confinement:
    """Prepared once in the fork server, which gives up all file access in doing so."""

    def __init__(self) -> None:
        self._prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        self._load_filter = system_call_filter()
        self._own_bytes = _address_space()
        layers = {"Landlock": deny_files(), "seccomp": self._load_filter is not None}
        self.missing_layers = [name for name, present in layers.items() if not present]

    def apply(self, limits: Limits) -> None:
        """Confine this process for good."""
        if self._prctl:
            self._prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        # The child's own timer fires first and names the line; this one also ends a loop inside C code.
        _lower(resource.RLIMIT_CPU, math.floor(limits.cpu_seconds) + 1)
        if self._own_bytes:
            _lower(resource.RLIMIT_AS, self._own_bytes + limits.memory_bytes)
        for kind in (
            resource.RLIMIT_CORE,
            resource.RLIMIT_FSIZE,
            resource.RLIMIT_NOFILE,
            resource.RLIMIT_NPROC,
        ):
            _lower(kind, 0)
        if self._load_filter:
            self._load_filter()


def deny_files() -> bool:
    """Give up all access to files, for this process and its children. False without Landlock."""
    try:
        import landlock
    except ImportError:
        return False
    try:
        ctypes.set_errno(0)  # The library takes any errno that is set, even an old one, for a failure.
        landlock.Ruleset().apply()
    except (landlock.LandlockError, ValueError):  # ValueError: it could not parse the kernel's version.
        return False
    return True


def system_call_filter() -> Callable[[], None] | None:
    """A function that puts the calling process under the filter. None without seccomp."""
    try:
        import pyseccomp

        rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
        for name in _SYSTEM_CALLS:
            rules.add_rule(pyseccomp.ALLOW, name)
    except (ImportError, OSError, RuntimeError):  # RuntimeError: the system has no libseccomp.
        return None
    load: Callable[[], None] = rules.load
    return load if _works_in_a_child(load) else None


def _works_in_a_child(action: Callable[[], None]) -> bool:
    if (pid := os.fork()) == 0:
        try:
            action()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0


def _address_space() -> int | None:
    try:
        return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    except OSError:
        return None


def _lower(kind: int, limit: int) -> None:
    hard = resource.getrlimit(kind)[1]
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(kind, (limit, limit))
