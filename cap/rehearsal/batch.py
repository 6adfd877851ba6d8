"""Rehearsing a program on many seeds, in this process or in several. The results are the same."""

import errno
import traceback
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Self

from caprig.cap.program.failure import Failure
from caprig.cap.rehearsal.episode import Episode, play
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.pool import Crash, Job, Pool, Processes
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.errors import InputError, ServiceError

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def rehearse(source: str, setup: Setup, seed: int) -> Episode:
    """A fault in caprig itself costs this episode, which reports it, and no other."""
    try:
        return play(source, setup, seed)[0]
    except (InputError, ServiceError, GoalError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _DISK_FULL:
            raise InputError(f"Cannot write a temporary file: {error.strerror}.") from error
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}:{frame.lineno}"
        return broken(setup, seed, f"caprig failed at {where} with {type(error).__name__}: {error}")


def broken(setup: Setup, seed: int, message: str) -> Episode:
    return Episode(
        seed, False if setup.goal or setup.env else None, "unknown", 0.0, Failure("error", None, message)
    )


class Rehearser:
    def __init__(self, setup: Setup, jobs: int = 1, pool: Pool | None = None) -> None:
        """A given `pool` takes the place of `jobs`. Leaving the `with` block closes it."""
        self.setup = setup
        self._pool = pool or (Processes(jobs) if jobs > 1 else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def episodes(self, source: str, seeds: Iterable[int]) -> Generator[Episode]:
        """In the order of `seeds`. Stopping early saves the rest."""
        if self._pool is None:
            yield from (rehearse(source, self.setup, seed) for seed in seeds)
            return
        waiting = (Job(source, self.setup, seed) for seed in seeds)
        due: deque[Job] = deque()
        ended: dict[Job, Episode | Exception] = {}
        crashed: list[Job] = []

        def until_a_crash() -> Iterator[Job]:
            while not crashed and (job := next(waiting, None)):
                due.append(job)
                yield job

        def in_order() -> Iterator[Episode]:
            while due and due[0] in ended:
                if isinstance(result := ended.pop(due.popleft()), Exception):
                    raise result
                yield result

        while True:
            with closing(self._pool.run(_play, until_a_crash())) as results:
                for job, result in results:
                    if isinstance(result, Crash):
                        crashed.append(job)
                    else:
                        ended[job] = result
                    yield from in_order()
            if not crashed:
                return
            # The system may have killed the worker, so these get one more try.
            for job, result in self._pool.run(_play, crashed):
                ended[job] = (
                    broken(job.setup, job.seed, result.message) if isinstance(result, Crash) else result
                )
            crashed.clear()
            yield from in_order()


def _play(job: Job) -> Episode | Exception:
    """Bad input is raised in its seed's turn, as it would be in one process."""
    try:
        return rehearse(job.source, job.setup, job.seed)
    except (InputError, ServiceError, GoalError) as error:
        return error
