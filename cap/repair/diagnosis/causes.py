"""The earliest step of a failed episode whose result was wrong, or that undid an earlier one."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from caprig.cap.repair.diagnosis.acts import (
    aims_of,
    approach_to,
    comes_down_after,
    delivered_by,
    has_fingers_round,
    involved_in,
    touches,
)
from caprig.cap.repair.diagnosis.recording import Act, Moment, Recording
from caprig.cap.repair.diagnosis.symbolic import Sketch
from caprig.cap.repair.diagnosis.symbolic_state import is_so, subjects
from caprig.monitors.conditions import terms as c
from caprig.monitors.conditions.judge import Judge
from caprig.monitors.conditions.places import point_of
from caprig.robot.objects.world_state import WorldState
from caprig.skills.api import requests as r


@dataclass(frozen=True)
class Cause:
    lines: tuple[int, ...]
    """As an act's."""
    text: str
    order: float
    """The index of the step at which it showed."""
    time: float
    is_of_sequence: bool = False
    """Steps are missing or out of order, so a literal is to blame only if it is plainly a slip."""


def wanted_of(recording: Recording) -> list[c.Condition]:
    """The parts of the goal and of a failed checkpoint. Without a goal, also where things were last put."""
    goal, acts = recording.runner.execution.goal, recording.acts
    wanted = [act.action.condition for act in acts[-1:] if act.error and isinstance(act.action, r.Examine)]
    if goal:
        wanted.append(goal.on(WorldState(recording.end.objects)))
    else:
        puts = ((name, place) for act in acts if not act.error for name, place in aims_of(act))
        wanted += [c.IsAt(obj=name, place=place) for name, place in dict(puts).items()]
    return list(dict.fromkeys(part for condition in wanted for part in c.conjuncts(condition)))


def find_cause(recording: Recording, sketch: Sketch) -> Cause | None:
    """`sketch` tells what the program would have gone on to do."""
    return min(_Inquiry(recording, sketch).causes(), key=lambda cause: cause.order, default=None)


class _Inquiry:
    def __init__(self, recording: Recording, sketch: Sketch) -> None:
        self._recording, self._acts, self._end = recording, recording.acts, recording.end
        self._area, self._wanted = recording.runner.cell.work_area, wanted_of(recording)
        self._unmet = [part for part in self._wanted if not self._holds(part, self._end)]
        done = Counter(name for act in self._acts for name in delivered_by(act))
        self._still_to_come = set(Counter(sketch.delivered) - done) if recording.stopped_at else set()
        failure = recording.episode.failure
        self._rest_is_unknown = sketch.crashed and failure is not None and failure.kind != "checkpoint"

    def causes(self) -> Iterator[Cause]:
        acts, failure, stopped_at = self._acts, self._recording.episode.failure, self._recording.stopped_at
        closings = [act for act in acts if isinstance(act.action, r.Close) and not act.error]
        if self._unmet or not (closings and _holds_something(closings[-1])):
            yield from (self._empty_grasp(act) for act in closings if not _holds_something(act))
        yield from filter(None, map(self._blame, self._unmet))
        if failure and stopped_at:
            is_symptom = failure.kind == "checkpoint"
            text = "Nothing before it went wrong, so what this step asks for is at fault."
            yield Cause(stopped_at, text, math.inf if is_symptom else len(acts), self._end.time)

    def _empty_grasp(self, close: Act) -> Cause:
        approach = approach_to(close, self._acts)
        due = {name for part in self._unmet for name in subjects(part)} & close.before.objects.keys()
        if leaving := next(filter(None, (self._left_behind(name, approach) for name in sorted(due))), None):
            return leaving
        things = [thing for name, thing in close.before.objects.items() if name in due or not due]
        if not things:
            return _cause(close, "The gripper closed on nothing.")
        nearest = min(things, key=lambda thing: math.dist(thing.solid.position, close.before.tool))
        offset = _millimetres(close.before.tool - nearest.solid.position)
        text = f"The gripper closed on nothing at line {close.lines[0]}, {offset} from the {nearest.name}."
        if comes_down_after(close, self._acts) and has_fingers_round(
            nearest.name, self._acts[close.index + 1].after
        ):
            return _cause(close, f"{text} The hand came down only afterwards.", is_of_sequence=True)
        return _cause(approach[-1] if approach else close, text)

    def _blame(self, part: c.Condition) -> Cause | None:
        names = subjects(part)
        deliveries = [act for act in self._acts if set(names) & set(delivered_by(act))]
        if self._is_in_transit(names):
            return None
        if self._still_to_come & set(names) or (self._rest_is_unknown and not deliveries):
            last = self._acts[-1] if self._acts else None
            if last and isinstance(last.action, r.Examine) and part in c.conjuncts(last.action.condition):
                return _cause(last, f"This checks that {part} before the step that sees to it.", True)
            return None
        if isinstance(part, c.JointIs) and deliveries and not self._holds(part, deliveries[-1].after):
            return self._left_as_it_is(part, deliveries[-1])
        undoing = self._undoing(part)
        if undoing and deliveries and undoing.order > deliveries[-1].index:
            return undoing
        blamed = [undoing, self._stand_in(part)]
        if self._end.held in names and isinstance(part, c.IsAt | c.Stacked | c.LinedUp):
            blamed.append(self._never_released(part))
        elif deliveries:
            blamed.append(self._misplaced(part, deliveries[-1]))
        else:
            blamed += [self._left_behind(name, self._acts) for name in names]
        return min(filter(None, blamed), key=lambda cause: cause.order, default=None) or self._left_out(part)

    def _is_in_transit(self, names: Sequence[str]) -> bool:
        """A move was stopped with it in hand, so the program had no chance to put it down."""
        last = self._acts[-1] if self._acts else None
        return bool(last and last.error and isinstance(last.action, r.Move) and last.before.held in names)

    def _undoing(self, part: c.Condition) -> Cause | None:
        moments = [self._recording.start, *(act.after for act in self._acts)]
        held_at = [index for index, moment in enumerate(moments) if self._holds(part, moment)]
        if not held_at or isinstance(part, c.Custom):
            return None
        made = next(index for index in reversed(held_at) if index - 1 not in held_at)
        # A knock shows only at the next look, so it is put down to the last step that came near.
        suspects = self._acts[made : held_at[-1] + 1]
        culprit = next((act for act in reversed(suspects) if touches(act, involved_in(part))), None)
        if culprit is None:
            return None
        since = f"after line {self._acts[made - 1].lines[0]}" if made else "at the start"
        text = f"This step undid what held {since}: that {part}. Now {self._reason(part)}."
        return _cause(culprit, text)

    def _stand_in(self, part: c.Condition) -> Cause | None:
        if not isinstance(part, c.IsAt) or any(part.obj in delivered_by(act) for act in self._acts):
            return None
        for act in self._acts:
            for name in delivered_by(act):
                other = part.model_copy(update={"obj": name})
                if other not in self._wanted and self._holds(other, act.after):
                    return _cause(
                        act, f"This step put the {name} {part.place}, where the {part.obj} belongs."
                    )
        return None

    def _never_released(self, part: c.Condition) -> Cause | None:
        name = self._end.held or ""
        carrying = [act for act in self._acts if act.after.held == name and not act.error]

        def distance(act: Act) -> float:
            solid, place = act.after.objects[name].solid, getattr(part, "place", None)
            point = point_of(place, act.after.objects, self._area, solid) if place else solid.position[:2]
            return round(math.dist(point, solid.position[:2]) + solid.bottom, 2)

        text = f"No step lets the {name} go. It should be released after this one."
        return _cause(min(carrying, key=distance), text, True) if carrying else None

    def _left_as_it_is(self, part: c.JointIs, slide: Act) -> Cause:
        filling = [
            act
            for act in self._acts[slide.index :]
            if (c.Inside(target=part.obj)) in dict(aims_of(act)).values()
        ]
        return _cause([slide, *filling][-1], f"After this step, none sees to it that {part}.")

    def _misplaced(self, part: c.Condition, delivery: Act) -> Cause:
        text = f"After line {delivery.lines[0]} it should hold that {part}, but {self._reason(part)}."
        if not isinstance(delivery.action, r.Plain):
            return _cause(delivery, text)
        if comes_down_after(delivery, self._acts):
            return _cause(delivery, f"{text} The hand came down only after it had opened.", True)
        return _cause([delivery, *approach_to(delivery, self._acts)][-1], text)

    def _left_behind(self, name: str, acts: Sequence[Act]) -> Cause | None:
        for act in (act for act in acts if isinstance(act.action, r.Move) and not act.before.held):
            was_left = has_fingers_round(name, act.before) and not has_fingers_round(name, act.after)
            if was_left and not act.truly_holds:
                return _cause(
                    act, f"The fingers were round the {name}, and this step took them away without it.", True
                )
        return None

    def _left_out(self, part: c.Condition) -> Cause:
        """At the step beside which the missing one most likely belongs."""
        names, position = set(subjects(part)), self._wanted.index(part)
        steps = [act for act in self._acts if not isinstance(act.action, r.Examine | r.Observe | r.Say)]
        needed = {name for other in self._wanted for name in involved_in(other)}
        stray = (act for act in steps if {name for name, _ in aims_of(act)} - needed)
        building = (act for act in steps if any(getattr(p, "target", None) in names for _, p in aims_of(act)))
        neighbours = (
            act
            for other in [*reversed(self._wanted[:position]), *self._wanted[position + 1 :]]
            for act in reversed(steps)
            if set(subjects(other)) & set(delivered_by(act))
        )
        found = (
            next(stray, None) or next(building, None) or next(neighbours, None) or next(reversed(steps), None)
        )
        if found is None:
            last = max(self._recording.reached, default=1)
            return Cause((last,), f"No step sees to it that {part}.", len(self._acts) + 1, self._end.time)
        text = f"No step sees to it that {part}. One is missing about here, or acts on the wrong object."
        return Cause(found.lines, text, len(self._acts) + 1, found.after.time)

    def _holds(self, condition: c.Condition, moment: Moment) -> bool:
        return is_so(condition, moment.objects, self._area)

    def _reason(self, condition: c.Condition) -> str:
        try:
            return Judge(WorldState(self._end.objects), self._area)(condition).reason
        except ValueError as error:
            return str(error)


def _holds_something(act: Act) -> bool:
    return act.truly_holds or act.after.held is not None


def _cause(act: Act, text: str, is_of_sequence: bool = False) -> Cause:
    return Cause(act.lines, text, act.index, act.after.time, is_of_sequence)


def _millimetres(offset: np.ndarray) -> str:
    return "({:+.0f}, {:+.0f}, {:+.0f}) mm".format(*offset * 1000)
