"""A goal: bound to the objects of the starting scene, and judged on those of the last."""

from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from caprig.cap.program.failure import Failure
from caprig.cap.program.library import NO_BUNDLE, NO_LIBRARY, Bundle, Library
from caprig.cap.program.runtime.sandbox import Call, Handler
from caprig.cap.program.runtime.transcripts import evaluate_and_remember, remembered_goal
from caprig.monitors.conditions.judge import Judge
from caprig.monitors.conditions.terms import Combined, Condition, Custom, all_of
from caprig.monitors.detectors.overview import Overview
from caprig.robot.io.documents import Record, explain
from caprig.robot.model.cell import Area
from caprig.robot.objects.world_state import WorldState
from caprig.skills.api.channel import Json
from caprig.skills.api.requests import Examine, FindAll, Observe, Query
from caprig.skills.runtime.parsing import parse_request
from caprig.skills.runtime.queries import answer

_CONDITIONS = TypeAdapter(list[Condition])


class GoalError(Exception):
    """The goal cannot be evaluated on these objects."""


@dataclass(frozen=True)
class BoundGoal:
    expression: str
    start: WorldState
    work_area: Area
    condition: Condition
    """As it was on the starting scene."""
    bundle: Bundle = NO_BUNDLE
    """The skills whose promises it names."""
    overview: Overview | None = None
    surveys: tuple[FindAll, ...] = ()
    """Its calls of `find_all`, whose answers must have been complete."""

    @property
    def holds_at_start(self) -> bool:
        return bool(Judge(self.start, self.work_area)(self.condition).holds)

    @property
    def as_instruction(self) -> str:
        """For a scene that has none."""
        return f"make it so that {self.condition}"

    def on(self, objects: WorldState) -> Condition:
        """The condition with users' own tests, if it has any, run again on these objects."""
        if has_own_test(self.condition):
            return _evaluate(
                self.expression, self.start, objects, self.work_area, self.bundle, self.overview
            )[0]
        return self.condition


def bind_goal(
    expression: str,
    start: WorldState,
    work_area: Area,
    library: Library = NO_LIBRARY,
    overview: Overview | None = None,
) -> BoundGoal:
    bundle = library.bundle(expression)
    condition, surveys = _evaluate(expression, start, start, work_area, bundle, overview)
    return BoundGoal(expression, start, work_area, condition, bundle, overview, surveys)


def _answering(
    start: WorldState, end: WorldState, work_area: Area, overview: Overview | None, surveys: list[FindAll]
) -> Handler:
    objects = start

    def handle(call: Call) -> Json:
        nonlocal objects
        if call.name == "bound":
            objects = end
            return None
        request = parse_request(call.name, call.arguments)
        if isinstance(request, FindAll):
            surveys.append(request)
        if isinstance(request, Query):
            return answer(request, objects, work_area, overview)
        if isinstance(request, Examine) and request.call == "holds":
            finding = Judge(objects, work_area)(request.condition)
            if finding.holds is None:
                raise ValueError(f"cannot tell whether {request.condition}: {finding.reason}")
            return finding.holds
        if not isinstance(request, Observe):
            raise ValueError(f"a goal only describes, so it cannot call {call.name}()")
        return None

    return handle


def _evaluate(
    expression: str,
    start: WorldState,
    end: WorldState,
    work_area: Area,
    bundle: Bundle,
    overview: Overview | None,
) -> tuple[Condition, tuple[FindAll, ...]]:
    surveys: list[FindAll] = []
    known = remembered_goal(expression, _answering(start, end, work_area, overview, surveys), bundle)
    result = known or evaluate_and_remember(
        expression, _answering(start, end, work_area, overview, surveys), bundle
    )
    if isinstance(result, Failure):
        raise GoalError(result.message)
    try:
        condition = all_of(_CONDITIONS.validate_python(result))
        Judge(end, work_area)(condition)
    except ValidationError as error:
        raise GoalError(explain(error.errors()[0], Record)) from error
    except ValueError as error:
        raise GoalError(str(error)) from error
    return condition, tuple(surveys)


def has_own_test(condition: Condition) -> bool:
    if isinstance(condition, Combined):
        return any(map(has_own_test, condition.parts))
    return isinstance(condition, Custom)
