"""Grading a model on one seed: `solve`'s loop on practice layouts, then its programs on the seed's own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from caprig.cap.models.interface import Model
from caprig.cap.program.failure import Failure
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goal_vetting import vet_goal
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.pool import Crash, Job, Pool
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.repair.loop import PRACTICE_SEEDS, Demands, Loop
from caprig.cap.repair.tasks import describe_task
from caprig.cap.suite.results import Asking, Result, grade, lost
from caprig.robot.errors import InputError


class _Tally:
    def __init__(self) -> None:
        self.rounds = 0
        self.programs: dict[int, str] = {}
        """By round. A round in which the model gave none has none."""

    def writing(self, number: int) -> None:
        self.rounds += 1

    def trying(self, number: int, source: str) -> None:
        self.programs[self.rounds] = source

    def rehearsing(self, episodes: Iterable[Episode], count: int, label: str) -> Iterable[Episode]:
        return episodes

    def failed(self, report: str) -> None: ...


@dataclass(frozen=True)
class Examiner:
    model: Model
    rounds: int
    min_success: float
    """On the practice layouts, for repair to end."""

    def examine(self, setup: Setup, seed: int, pool: Pool) -> Result:
        """The model gets the seed's instruction in words, and no constants."""
        try:
            setup = replace(setup.for_seed(seed), constants={})
            goal = vet_goal(setup, PRACTICE_SEEDS[0])
            instruction = setup.scene.instruction or (goal.as_instruction if goal else "")
            task = describe_task(instruction, setup, PRACTICE_SEEDS[0])
        except (InputError, GoalError) as error:
            return lost(Job("", setup, seed), Crash(str(error)))
        tally, demands = _Tally(), Demands(0, PRACTICE_SEEDS.stop, self.min_success, self.rounds)
        try:
            outcome = Loop(task, self.model, Rehearser(setup, pool=pool), demands, tally).run()
        except GoalError as error:
            return lost(Job("", setup, seed), Crash(str(error)))
        first = tally.programs.get(1)
        runnable = {outcome.policy, first if first and not vet_for(first, setup) else None}
        played = {
            job.source: lost(job, result) if isinstance(result, Crash) else result
            for job, result in pool.run(grade, [Job(source, setup, seed) for source in runnable if source])
        }
        unsolved = Result(seed, False, "fail", 0.0, Failure("refused", None, outcome.reason))
        last = next(reversed(tally.programs.values()), None)
        asking = Asking(played.get(first or "", unsolved).passed, tally.rounds, outcome.usage, last)
        return replace(played.get(outcome.policy or "", unsolved), asking=asking)
