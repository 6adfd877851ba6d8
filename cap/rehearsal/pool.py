"""Processes that take one job at a time, so that a crash is charged to the job that was running."""

import ctypes
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import Any, Protocol, TypeVar

from caprig.cap.rehearsal.setup import Setup

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Job:
    source: str
    setup: Setup
    seed: int
    tag: str = ""


@dataclass(frozen=True)
class Crash:
    message: str


class Pool(Protocol):
    def run(self, work: Callable[[Job], R], jobs: Iterable[Job]) -> Generator[tuple[Job, R | Crash]]:
        """In the order in which they end. `work` is a module's function; what it raises is raised here."""

    def close(self) -> None: ...


class Processes:
    def __init__(self, count: int) -> None:
        self._count = count
        self._workers: dict[Connection, multiprocessing.process.BaseProcess] = {}
        self._busy: dict[Connection, Job | None] = {}
        """None for a job whose run was left early."""

    def run(self, work: Callable[[Job], R], jobs: Iterable[Job]) -> Generator[tuple[Job, R | Crash]]:
        waiting, self._busy = iter(jobs), dict.fromkeys(self._busy)
        ended: list[tuple[Job, Any]] = []
        while True:
            while len(self._busy) < self._count and (job := next(waiting, None)):
                self._busy[line := self._idle()] = job
                with suppress(OSError):  # Reading from it will show that it has died.
                    line.send((work, job))
            for job, result in ended:
                if isinstance(result, Exception):
                    raise result
                yield job, result
            if len(self._busy) < self._count and not any(self._busy.values()):
                return
            ready = wait(list(self._busy))
            taken = [
                (self._busy.pop(line), self._receive(line)) for line in list(self._busy) if line in ready
            ]
            ended = [(job, result) for job, result in taken if job]

    def close(self) -> None:
        for line in list(self._workers):
            self._dismiss(line)
        self._busy = {}

    def _idle(self) -> Connection:
        for line in [line for line in self._workers if line not in self._busy]:
            if self._workers[line].is_alive():
                return line
            self._dismiss(line)
        context = multiprocessing.get_context("spawn")
        line, theirs = context.Pipe()
        worker = context.Process(target=_serve, args=(theirs,), daemon=True)
        # Ctrl-C is for this process, and a worker inherits the mask. Starting the tracker would undo it.
        resource_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with theirs:
                worker.start()
            self._workers[line] = worker
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return line

    def _receive(self, line: Connection) -> Any:
        try:
            return line.recv()
        except (EOFError, OSError):
            code = self._dismiss(line)
            how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            return Crash(f"The process that ran this episode died ({how}).")

    def _dismiss(self, line: Connection) -> int:
        worker = self._workers.pop(line)
        line.close()
        worker.kill()
        worker.join()
        return worker.exitcode or 0


def _serve(line: Connection) -> None:
    threading.Thread(target=_outlive_no_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            work, job = line.recv()
            try:
                result = work(job)
            except Exception as error:  # noqa: BLE001 - the parent raises it
                result = error
            line.send(result)
            del result
            release_memory()


def release_memory() -> None:
    """For a worker, between episodes. Their large arrays leave holes that glibc would otherwise keep."""
    gc.collect()
    _freeze_once()
    if trim := getattr(_c_library(), "malloc_trim", None):
        trim(0)


@cache
def _freeze_once() -> None:
    """What the imports made is there to stay, and looking through it costs a tenth of an episode."""
    gc.freeze()


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _outlive_no_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
