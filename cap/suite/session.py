"""Playing every task on every seed, through one pool."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.rehearsal.pool import Crash, Job, Pool
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import SuiteTask
from caprig.cap.suite.grading import Examiner
from caprig.cap.suite.identity import code_digest, hashes_of, shown_to_models
from caprig.cap.suite.journal import Journal
from caprig.cap.suite.results import Result, grade, lost, vet
from caprig.robot.model.fingerprint import digest

MOST_REPORTS = 40


class Session:
    """Call `resume`, `vet` and `play`, in that order. Each task puts its scene and goal in `shared`."""

    def __init__(
        self,
        tasks: Sequence[SuiteTask],
        shared: Setup,
        seeds: range,
        examiner: Examiner | None = None,
        server: str | None = None,
    ) -> None:
        self._seeds, self._examiner = seeds, examiner
        self._firsts = {
            task.name: Job(
                task.source,
                task.setup or replace(shared, scene=task.scene, goal=task.scene.goal),
                seeds[0],
                task.name,
            )
            for task in tasks
        }
        author = examiner and repr(
            [examiner.model.name, examiner.rounds, examiner.min_success, *shown_to_models(shared.library)]
        )
        self.hashes = {name: hashes_of(author or job.source, job.setup) for name, job in self._firsts.items()}
        self.keys = {name: digest([own, server, code_digest()]) for name, own in self.hashes.items()}
        self.results: dict[str, dict[int, Result]] = {name: {} for name in self._firsts}
        self.reports: dict[tuple[str, int], str | None] = {}
        """For a task and a seed that failed, the link to its report."""
        self.diagnostics: dict[str, list[Diagnostic]] = {name: [] for name in self._firsts}

    @property
    def remaining(self) -> int:
        return sum(
            len(self._seeds) - len(own) for name, own in self.results.items() if not self.diagnostics[name]
        )

    def resume(self, journal: Journal) -> int:
        """How many episodes need not be played again."""
        for name, result in journal.earlier(self._seeds):
            self.results[name][result.seed] = result
        return sum(map(len, self.results.values()))

    def vet(self, pool: Pool) -> None:
        """No program runs unchecked: if a worker dies on it, it is checked here."""
        for job, found in pool.run(vet, self._firsts.values()):
            found = vet(job) if isinstance(found, Crash) else found
            self.diagnostics[job.tag] = [] if self._examiner else found

    def play(self, pool: Pool, journal: Journal) -> Generator[str]:
        """The task's name, as each episode ends."""
        examiner = self._examiner
        ended = (
            ((job, examiner.examine(job.setup, job.seed, pool)) for job in self._jobs())
            if examiner
            else pool.run(grade, self._jobs())
        )
        with closing(ended):
            for job, outcome in ended:
                result = lost(job, outcome) if isinstance(outcome, Crash) else outcome
                self.results[job.tag][job.seed] = result
                journal.add(job.tag, result)
                yield job.tag

    def failures(self) -> list[Job]:
        """The episodes that get a report: each task's first failure, then each one's second, and so on."""
        ranked = []
        for name, results in self.results.items():
            failed = [
                result for _, result in sorted(results.items()) if not (result.passed or result.is_error)
            ]
            for rank, result in enumerate(failed):
                first = self._firsts[name]
                if source := result.asking.policy if result.asking else first.source:
                    ranked.append((rank, replace(first, source=source, seed=result.seed)))
        return [job for _, job in sorted(ranked, key=lambda one: one[0])[:MOST_REPORTS]]

    def _jobs(self) -> Iterator[Job]:
        for name, first in self._firsts.items():
            if not self.diagnostics[name]:
                yield from (
                    replace(first, seed=seed) for seed in self._seeds if seed not in self.results[name]
                )
