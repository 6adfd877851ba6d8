"""Rehearsing a program on many seeds, in this process or in several. The results are the same."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from pathlib import Path
from typing import Self

from caprig.cap.program.failure import Failure
from caprig.cap.rehearsal.episode import Episode, Setup, play
from caprig.cap.rehearsal.goals import GoalError
from caprig.robot.errors import InputError


def rehearse(source: str, setup: Setup, seed: int) -> Episode:
    """A fault in caprig itself costs this episode, which reports it, and no other."""
    try:
        return play(source, setup, seed)[0]
    except (InputError, GoalError):
        raise
    except Exception as error:  # noqa: BLE001
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}:{frame.lineno}"
        return _broken(setup, seed, f"caprig failed at {where} with {type(error).__name__}: {error}")


class Rehearser:
    def __init__(self, setup: Setup, jobs: int = 1) -> None:
        self.setup, self._jobs = setup, jobs
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def episodes(self, source: str, seeds: Iterable[int]) -> Generator[Episode]:
        """In the order of `seeds`. Stopping early saves the rest."""
        if self._jobs == 1:
            yield from (rehearse(source, self.setup, seed) for seed in seeds)
            return
        waiting = iter(seeds)
        running: deque[tuple[int, Future[Episode]]] = deque()
        try:
            while True:
                more = islice(waiting, 4 * self._jobs - len(running))
                running.extend((seed, self._submit(source, seed)) for seed in more)
                if not running:
                    return
                seed, future = running.popleft()
                try:
                    yield future.result()
                except BrokenProcessPool:
                    # Any of the running seeds may be to blame, so this one is tried again by itself.
                    yield self._alone(source, seed)
                    running = deque((other, self._submit(source, other)) for other, _ in running)
        finally:
            for _, future in running:
                future.cancel()

    def _submit(self, source: str, seed: int) -> Future[Episode]:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(
                self._jobs, multiprocessing.get_context("spawn"), _prepare_worker
            )
        try:
            return self._pool.submit(rehearse, source, self.setup, seed)
        except BrokenProcessPool as error:
            failed: Future[Episode] = Future()
            failed.set_exception(error)
            return failed

    def _alone(self, source: str, seed: int) -> Episode:
        self._close()
        try:
            return self._submit(source, seed).result()
        except BrokenProcessPool:
            self._close()
            return _broken(self.setup, seed, "The process that ran this episode died.")

    def _close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
        self._pool = None


def _broken(setup: Setup, seed: int, message: str) -> Episode:
    return Episode(seed, False if setup.goal else None, "unknown", 0.0, Failure("error", None, message))


def _prepare_worker() -> None:
    """A worker ends quietly with Ctrl-C, and with its parent, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def outlive_no_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=outlive_no_parent, daemon=True).start()
