"""An episode with every call of its program kept, so that a changed program can resume where it differs."""

import copy
from contextlib import suppress
from dataclasses import dataclass, replace

from caprig.cap.program.failure import Stop
from caprig.cap.program.runtime.sandbox import Call
from caprig.cap.rehearsal.episode import Episode, EpisodeRunner, start_episode
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.conditions.places import Objects
from caprig.robot.geometry.transforms import Array
from caprig.sim.world import World
from caprig.skills.api.channel import Json, NotFoundError
from caprig.skills.api.requests import Query
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.parsing import Action, parse_request

_RAISED_BY_CALLS = (Stop, NotFoundError, ValueError)
_MOST_SNAPSHOTS = 6


@dataclass(frozen=True)
class Moment:
    """What was believed at one time, with every object taken to be where it was expected."""

    time: float
    objects: Objects
    doubted: frozenset[str]
    tool: Array
    """The point between the fingertips."""

    @classmethod
    def of(cls, context: SkillContext) -> "Moment":
        objects = context.belief.objects
        return cls(
            context.gate.now(),
            {name: replace(thing, doubt=None) for name, thing in objects.items()},
            frozenset(name for name, track in context.belief.tracks.items() if track.disturbed),
            context.T_base_tool[:3, 3].copy(),
        )

    @property
    def held(self) -> str | None:
        return next((name for name, thing in self.objects.items() if thing.held), None)


@dataclass(frozen=True, eq=False)
class Act:
    """A step of the program, and what came of it."""

    index: int
    action: Action
    lines: tuple[int, ...]
    """Its line, then those of the calls that led to it."""
    before: Moment
    after: Moment
    error: str | None
    truly_holds: bool
    """Whether the gripper then had something, by the simulator's true state. The belief can miss that."""


class Recording:
    def __init__(self, source: str, setup: Setup, seed: int) -> None:
        self.source, self.setup, self._seed = source, setup, seed
        self.runner = self._begin()
        self.start = Moment.of(self.runner.execution.context)
        self.acts: list[Act] = []
        self.calls: list[Call] = []
        self._answers: list[Json | Exception] = []
        self._snapshots: dict[int, EpisodeRunner[World]] = {}
        self.stopped_at: tuple[int, ...] = ()
        """As an act's `lines`, if the program did not reach its end."""
        self.reached = frozenset[int]()
        if self.runner.execution.failure is None:
            outcome = self.runner.run_through(source, self._record)
            self.runner.execution.accept(outcome)
            self.stopped_at, self.reached = outcome.lines, outcome.reached
        self.episode = self.runner.grade()
        self.end = Moment.of(self.runner.execution.context)

    def resume(self, source: str) -> Episode:
        """As `play`. Calls get their recorded answers until one differs, and physics starts there."""
        live: EpisodeRunner[World] | None = None
        count = 0

        def handle(call: Call) -> Json:
            nonlocal live, count
            if live is None and count < len(self.calls) and _is_same(call, self.calls[count]):
                answer, count = self._answers[count], count + 1
                if isinstance(answer, Exception):
                    raise answer
                return answer
            live = live or self._restore(count)
            return live.execution.handle(call)

        outcome = self.runner.run_through(source, handle)
        live = live or self._restore(count)
        live.execution.accept(outcome)
        return live.grade()

    def _begin(self) -> EpisodeRunner[World]:
        runner = start_episode(self.source, self.setup, self._seed)
        runner.execution.look_round()
        return runner

    def _record(self, call: Call) -> Json:
        execution = self.runner.execution
        action, answer = _action_of(call), None
        before = action and Moment.of(execution.context)
        try:
            answer = execution.handle(call)
        except _RAISED_BY_CALLS as error:
            answer = error
        self.calls.append(call)
        self._answers.append(answer)
        if action and before:
            problem = str(answer) if isinstance(answer, Exception) else None
            after, truth = Moment.of(execution.context), self.runner.robot.truth()
            holds = any(thing.held for thing in truth.values())
            self.acts.append(Act(len(self.acts), action, call.lines, before, after, problem, holds))
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _restore(self, count: int) -> EpisodeRunner[World]:
        """The episode as it was after that many calls."""
        nearest = max((index for index in self._snapshots if index <= count), default=None)
        runner = self._begin() if nearest is None else copy.deepcopy(self._snapshots[nearest])
        for call in self.calls[nearest or 0 : count]:
            with suppress(*_RAISED_BY_CALLS):
                runner.execution.handle(call)
        if runner.rollout.can_snapshot and nearest != count:
            if len(self._snapshots) >= _MOST_SNAPSHOTS:
                del self._snapshots[next(iter(self._snapshots))]
            self._snapshots[count] = copy.deepcopy(runner)
        return runner


def _action_of(call: Call) -> Action | None:
    """None for a query, or a call that is malformed."""
    try:
        request = parse_request(call.name, call.arguments)
    except ValueError:
        return None
    return None if isinstance(request, Query) else request


def _is_same(call: Call, other: Call) -> bool:
    return (call.name, call.arguments, call.line) == (other.name, other.arguments, other.line)
