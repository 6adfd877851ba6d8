"""A program run symbolically: every step does just what it says, with no physics, in a few milliseconds.

It shows how far the program's aims are from its goal, and so which edits are worth an episode.
No rate or verdict comes from it.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from caprig.cap.program.failure import Stop
from caprig.cap.program.runtime.sandbox import Call
from caprig.cap.rehearsal.episode import EpisodeRunner, start_episode
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.diagnosis.recording import Moment
from caprig.cap.repair.diagnosis.symbolic_state import SymbolicState
from caprig.monitors.conditions import terms as c
from caprig.monitors.conditions.places import lookup
from caprig.robot.geometry.transforms import Array
from caprig.robot.objects.world_state import WorldState
from caprig.sim.world import World
from caprig.skills.api import requests as r
from caprig.skills.api.channel import Json
from caprig.skills.api.spec import SkillSpec
from caprig.skills.builtin.carrying import Pick
from caprig.skills.runtime.parsing import parse_request
from caprig.skills.runtime.queries import answer

_MOST_CALLS = 1000
_GRIP_PLAY, _PRESSED, _DROPPED, _DROPPED_INTO = 0.008, -0.005, 0.02, 0.08
_RELEASE_HEIGHT, _LEAST_LIFT = 0.003, 0.01
_PER_E_FOLD = 0.01
_LEAST_COST, _CRASH, _OFF_CENTRE = 0.03, 1.0, 0.02


@dataclass(frozen=True)
class Miss:
    """How far something is from where it is best, in metres, and whether that is too far."""

    offset: Array
    is_wrong: bool

    @property
    def cost(self) -> float:
        # Past 10 cm it grows slowly, so that a slip of units does not drown everything else.
        length = sum(x if x < 0.1 else 0.1 + 0.1 * math.log(x / 0.1) for x in np.abs(self.offset).tolist())
        return _LEAST_COST + length if self.is_wrong else _OFF_CENTRE * length


@dataclass
class Sketch:
    misses: list[Miss] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    delivered: list[str] = field(default_factory=list)
    """The objects that it puts somewhere, in order."""
    crashed: bool = False
    crashed_at: int | None = None
    table: SymbolicState | None = None
    """As it leaves it."""

    @property
    def cost(self) -> float:
        return _CRASH * self.crashed + sum(miss.cost for miss in self.misses)

    @property
    def wrongness(self) -> float:
        return _CRASH * self.crashed + sum(miss.cost for miss in self.misses if miss.is_wrong)


class SymbolicExecutor:
    """One layout, as the camera saw it at the start."""

    def __init__(self, runner: EpisodeRunner[World], start: Moment) -> None:
        self._runner, self._start = runner, start
        self.goal = runner.execution.goal
        self._sketches: dict[str, Sketch] = {}

    @classmethod
    def of(cls, setup: Setup, seed: int) -> "SymbolicExecutor":
        runner = start_episode("", replace(setup, fault=None), seed)
        runner.execution.look_round()
        return cls(runner, Moment.of(runner.execution.context))

    def sketch(self, source: str) -> Sketch:
        if source not in self._sketches:
            self._sketches[source] = _Sketcher(self._runner, self._start).run(source)
        return self._sketches[source]


class _Sketcher:
    def __init__(self, runner: EpisodeRunner[World], start: Moment) -> None:
        self._runner, self._cell, self._goal = runner, runner.cell, runner.execution.goal
        self._table, self._tool = SymbolicState(start.objects, self._cell.work_area), start.tool
        self._sketch = Sketch(delivered=self._table.delivered, table=self._table)
        self._is_shut = self._has_just_closed = False

    def run(self, source: str) -> Sketch:
        if failure := self._runner.run_through(source, self._handle).failure:
            self._sketch.crashed, self._sketch.crashed_at = True, failure.line
        if self._goal:
            with suppress(GoalError):
                self._expect(self._goal.on(WorldState(self._table.objects)))
        return self._sketch

    def _handle(self, call: Call) -> Json:
        request, table = parse_request(call.name, call.arguments), self._table
        self._sketch.calls.append(call)
        if len(self._sketch.calls) > _MOST_CALLS or isinstance(request, r.Refuse):
            raise Stop("limit", "It does not end.")
        if isinstance(request, r.Query):
            return answer(
                request,
                WorldState(table.objects),
                self._cell.work_area,
                self._runner.execution.context.belief.described,
            )
        match request:
            case r.Examine(call="holds"):
                return table.holds(request.condition)
            case r.Examine():
                self._expect(request.condition)
            case r.Move():
                self._require_under(request.speed, self._cell.max_tool_speed)
                self._move(np.array(request.target.position), request.call == "move_straight")
            case r.Close():
                self._require_under(request.force, self._cell.arm.gripper.max_force)
                self._close()
            case r.Plain(call="open_gripper"):
                self._open()
            case SkillSpec():
                self._apply(request)
        return None

    def _apply(self, skill: SkillSpec) -> None:
        obstacle = skill.precondition(self._table.objects)
        if obstacle:
            raise Stop("skill", obstacle)
        for effect in skill.effects(self._table.objects):
            if isinstance(effect, c.Holding):
                self._pick(effect.obj, skill.grasp if isinstance(skill, Pick) else None)
                continue
            if isinstance(effect, c.IsAt):
                if isinstance(effect.place, c.At) and not isinstance(effect.place.where, str):
                    self._require_in_workspace(np.array(effect.place.where))
                self._is_shut = False
            self._table.make(effect)

    def _pick(self, name: str, grasp: r.Target | None) -> None:
        solid = lookup(self._table.objects, name).solid
        self._tool = np.array(grasp.position) if grasp else solid.position
        self._grasp(name)
        self._move(solid.position + np.array([0.0, 0.0, 0.1]))

    def _move(self, point: Array, is_straight: bool = False) -> None:
        table, step = self._table, point - self._tool
        # Fingers that go up or down at a slant brush what is beside them.
        self._note(step[:2] * (is_straight and abs(step[2]) > _LEAST_LIFT), False)
        self._require_in_workspace(point)
        if self._has_just_closed:
            self._note([0.0], step[2] < _LEAST_LIFT)
        self._tool, self._has_just_closed = point, False
        table.carry(step)
        height = table.clearance() if table.held else point[2] - 0.008
        self._note([min(height, 0.0)], height < _PRESSED)

    def _close(self) -> None:
        self._note([0.0], self._is_shut)
        if self._table.held is None and (name := self._table.meant_at(self._tool, self._goal)):
            self._grasp(name)
            self._has_just_closed = True
        self._is_shut = True

    def _grasp(self, name: str) -> None:
        """It is held by its centre whatever the miss, so that what follows is judged on its own."""
        solid = self._table.objects[name].solid
        offset, half_height = self._tool - solid.position, solid.top - solid.position[2]
        is_off = math.hypot(*offset[:2]) > max(_GRIP_PLAY, solid.radius / 2) or abs(offset[2]) > half_height
        self._note(offset, is_off)
        self._table.hold(name, offset if is_off else np.zeros(3))
        self._is_shut = True

    def _open(self) -> None:
        if self._table.held:
            height = self._table.clearance()
            most = _DROPPED_INTO if self._table.let_go() else _DROPPED
            self._note([height - _RELEASE_HEIGHT], not _PRESSED <= height <= most)
        self._is_shut = self._has_just_closed = False

    def _require_in_workspace(self, point: Array) -> None:
        space = self._cell.workspace
        low, high = np.array([space.x, space.y, space.z])[: len(point)].T
        beyond = point - point.clip(low, high)
        self._note(beyond, bool(beyond.any()))

    def _require_under(self, value: float | None, limit: float) -> None:
        """Of several slips of units, the likeliest gives a value well within its limit, but not tiny."""
        if value is not None:
            self._note([_PER_E_FOLD * math.log(max(value, 1e-6) / (limit / 4))], not 0 < value <= limit)

    def _expect(self, condition: c.Condition) -> None:
        for part in c.conjuncts(condition):
            self._note(self._table.offset_from(part), not self._table.holds(part))

    def _note(self, offset: Array | list[float], is_wrong: bool) -> None:
        self._sketch.misses.append(Miss(np.array(offset, float), bool(is_wrong)))
