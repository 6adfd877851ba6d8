"""Whether a condition holds: yes, no or unknown. The belief and the truth meet the same definitions."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from caprig.monitors.conditions import history
from caprig.monitors.conditions import terms as c
from caprig.monitors.conditions.containment import is_down_in, slope_under
from caprig.monitors.conditions.directions import FREE_SPOT, LINES
from caprig.monitors.conditions.findings import YES, Finding, decided, doubted_in, every, measured
from caprig.monitors.conditions.joints import joint_finding, moving_part
from caprig.monitors.conditions.places import (
    POINT_TOLERANCE,
    SPOT_TOLERANCE,
    UNDER_A_SITE,
    lookup,
    opens_sideways,
    point_of,
    resolved,
    slope_of,
    slot_of,
)
from caprig.monitors.perception.resting import is_stowed_in
from caprig.robot.geometry.distances import box_distance
from caprig.robot.geometry.transforms import Vec2
from caprig.robot.model.cell import Area
from caprig.robot.objects.footprint import depth_within, footprint
from caprig.robot.objects.holes import is_threaded
from caprig.robot.objects.world_state import ObjectState, WorldState

_LINE_TOLERANCE, _ANGLE_TOLERANCE = 0.01, math.radians(10)
_ERROR_LEVER = 0.06
"""Turns an error in position into one in angle."""


@dataclass(frozen=True)
class Judge:
    objects: WorldState
    work_area: Area

    @property
    def error(self) -> float:
        """A measure this close to its limit is unknown."""
        return self.objects.error

    def __call__(self, condition: c.Condition) -> Finding:
        match condition:
            case c.Combined():
                return self._combined(condition)
            case c.IsAt():
                return self._is_at(
                    self._get(condition.obj), resolved(condition.place, self.objects), condition.tol
                )
            case c.Holding():
                thing = self._get(condition.obj)
                return (
                    _known(thing)
                    if thing.held
                    else Finding(False, f"the {thing.name} is {self.where(thing)}")
                )
            case c.Upright():
                return self._upright(self._get(condition.obj))
            case c.JointIs():
                part = moving_part(self.objects, self._get(condition.obj).name)
                return _known(part) if part.doubt else joint_finding(condition, part)
            case c.Stacked():
                return self._stacked([self._get(name) for name in condition.objs])
            case c.LinedUp():
                return self._lined_up([self._get(name) for name in condition.objs], condition.direction)
            case c.Custom():
                known = every(_known(self._get(name)) for name in condition.objs)
                reason = f"it is not so that {condition.description}"
                if known.holds and condition.holds is None:
                    return Finding(None, f"it is too close to call whether {condition.description}")
                return decided(bool(condition.holds), reason) if known.holds else known
            case c.Untouched():
                return history.untouched(
                    self._get(condition.obj).name, [*self.objects.earlier(), self.objects]
                )

    def where(self, thing: ObjectState) -> str:
        """Such as "on the table at (0.500, 0.100, 0.020)"."""
        if thing.doubt:
            return f"somewhere unknown ({thing.doubt})"
        carriers = [self.objects[name] for name in sorted(thing.rests_on)]
        supports = [f"{self._preposition(thing, carrier)} the {carrier.name}" for carrier in carriers]
        supports = ["in the gripper"] if thing.held else ["on the table"] * thing.on_table + supports
        return f"{' and '.join(supports) or 'in the air'} at " + "({:.3f}, {:.3f}, {:.3f})".format(
            *thing.solid.position
        )

    def _preposition(self, thing: ObjectState, carrier: ObjectState) -> str:
        if not carrier.solid.opens_upwards:
            return "inside" if _is_under_its_roof(thing, carrier) else "on"
        return "on the rim of" if self._is_down_in(thing, carrier) is False else "inside"

    def _get(self, name: str) -> ObjectState:
        return lookup(self.objects, name)

    def _combined(self, condition: c.Combined) -> Finding:
        findings = [self(part) for part in condition.parts]
        if condition.test == "in_order":
            judges = [replace(self, objects=state) for state in self.objects.earlier()]
            timelines = [
                [*(judge._if_known(part) for judge in judges), now]
                for part, now in zip(condition.parts, findings, strict=True)
            ]
            return history.in_order([str(part) for part in condition.parts], timelines)
        if condition.test == "any":
            if any(finding.holds for finding in findings):
                return YES
            unknown = any(finding.holds is None for finding in findings)
            reason = "; ".join(finding.reason for finding in findings)
            return Finding(None if unknown else False, reason, doubted_in(findings))
        whole = every(findings)
        if condition.test == "all" or whole.holds is None:
            return whole
        return decided(not whole.holds, " and ".join(map(str, condition.parts)))

    def _if_known(self, condition: c.Condition) -> Finding:
        """For an earlier state, in which an object may not have been found yet."""
        try:
            return self(condition)
        except ValueError as error:
            return Finding(None, str(error))

    def _error_of(self, *things: ObjectState) -> float:
        return max(self.error, *(thing.error for thing in things))

    def _error_of_centres(self, *things: ObjectState) -> float:
        return max(self._error_of(*things), *(thing.centre_error for thing in things))

    def _touches(self, thing: ObjectState, other: ObjectState) -> bool:
        return bool(thing.solid.distance(other.solid.surface[0]).min() < self.error)

    def _alone(self, thing: ObjectState) -> Finding:
        """What touches it and is in no catalogue may be a part of it, or of another that was taken for it."""
        for other in self.objects.values():
            near = other.is_stranger and other is not thing and not thing.is_stranger
            if near and other.name not in thing.rests_on and self._touches(thing, other):
                return Finding(
                    None, f"something that is in no catalogue, the {other.name}, touches the {thing.name}"
                )
        return YES

    def _is_at(self, thing: ObjectState, place: c.Place, tol: float | None) -> Finding:
        targets = [] if isinstance(place, c.At) else [self._get(place.target)]
        # A container that has been knocked over may be fitted as it stood, with its raised side left over.
        struck = [target for target in targets if target.was_struck]
        if not (
            ready := every([_settled(thing), *map(_known, targets), *map(self._alone, (thing, *struck))])
        ).holds:
            return ready
        offset = thing.solid.position[:2] - point_of(place, self.objects, self.work_area, thing.solid)
        if isinstance(place, c.At | c.Beside):
            on_table = decided(thing.on_table, f"the {thing.name} is {self.where(thing)}")
            if isinstance(place, c.Beside):
                distance = float(np.abs(offset).max())
                return every([on_table, self._within(thing, distance, tol or POINT_TOLERANCE)])
            if place.where == FREE_SPOT:
                return on_table
            default = SPOT_TOLERANCE if isinstance(place.where, str) else POINT_TOLERANCE
            # Only here does the camera's calibration error not cancel.
            return every([on_table, self._within(thing, math.hypot(*offset), tol or default, 2.0)])
        target = targets[0]
        if isinstance(place, c.Hung):
            return self._hung(thing, target)
        if isinstance(place, c.InSlot) and (heights := slot_of(place, target).heights):
            rests = self._in_site(thing, target, heights)
            if slope := slope_of(place, self.objects):
                # What lies on a slope has its lower end at the site.
                lower = (thing.solid.position - thing.solid.reach(-slope[1]) * slope[1] - slope[0])[:2]
                half = np.array(slot_of(place, target).size) / 2 + POINT_TOLERANCE
                beyond = float(box_distance(lower @ target.solid.rotation[:2, :2], half))
                return every([rests, self._centred(thing, -beyond, f"slot {place.slot!r}")])
        else:
            rests = self._on(thing, target) if isinstance(place, c.On) else self._inside(thing, target)
        if tol:
            return every([rests, self._within(thing, math.hypot(*offset), tol)])
        if isinstance(place, c.InSlot):
            half = np.array(slot_of(place, target).size) / 2
            beyond = float(box_distance(offset @ target.solid.rotation[:2, :2], half))
            return every([rests, self._centred(thing, -beyond, f"slot {place.slot!r}")])
        return rests

    def _hung(self, thing: ObjectState, peg: ObjectState) -> Finding:
        if is_threaded(thing.solid, peg.solid, self._error_of(thing, peg)):
            return YES
        if self.error and is_threaded(thing.solid, peg.solid):
            return Finding(None, f"the {peg.name} only just goes through the {thing.name}, if at all")
        return Finding(
            False, f"the {thing.name} is {self.where(thing)}, and the {peg.name} is not through it"
        )

    def _in_site(self, thing: ObjectState, owner: ObjectState, heights: Vec2) -> Finding:
        """A site is often a thin box just over the face that it marks."""
        low, high = np.add(heights, owner.solid.position[2])
        is_level = low - UNDER_A_SITE < thing.solid.bottom < high + UNDER_A_SITE
        return decided(is_level and self._is_borne(thing, owner), f"the {thing.name} is {self.where(thing)}")

    def _is_borne(self, thing: ObjectState, base: ObjectState, chain: frozenset[str] = frozenset()) -> bool:
        """By the base, or by something that the base bears."""
        beneath = (self._get(name) for name in thing.rests_on - chain)
        return any(other is base or self._is_borne(other, base, chain | {thing.name}) for other in beneath)

    def _on(self, thing: ObjectState, base: ObjectState) -> Finding:
        # A mesh may have a level face that is lower than its top.
        is_beside = thing.solid.position[2] < base.solid.top and (
            thing.on_table or base.solid.model.ends_alike
        )
        if base.name not in thing.rests_on or is_beside or _is_under_its_roof(thing, base):
            return Finding(False, f"the {thing.name} is {self.where(thing)}")
        if (
            thing.solid.position[2] < base.solid.top
            and thing.solid.bottom < base.solid.bottom + 2 * self.error
        ):
            return Finding(None, f"the {thing.name} may only lean on the {base.name}")
        if thing.has_underlay:
            return Finding(None, f"something unknown lies between the {thing.name} and the {base.name}")
        depth = float(depth_within(footprint(base.solid), thing.solid.centre_of_mass[:2]))
        return self._centred(thing, depth, f"the top of the {base.name}")

    def _inside(
        self, thing: ObjectState, container: ObjectState, chain: frozenset[str] = frozenset()
    ) -> Finding:
        solid = container.solid
        if opens_sideways(solid):
            depth = float(solid.depth_in_cavity(thing.solid.centre_of_mass[None])[0])
            borne = decided(self._is_borne(thing, container), f"the {thing.name} is {self.where(thing)}")
            return every([borne, self._centred(thing, depth, f"the {container.name}")])
        depth = float(solid.depth_inside(thing.solid.centre_of_mass[None])[0])
        if thing is container or not solid.opens_upwards or depth < -self.error:
            return Finding(False, f"the {thing.name} is {self.where(thing)}")
        is_down = container.name in thing.rests_on and self._is_down_in(thing, container)
        if is_down is None:
            own = Finding(None, f"the {thing.name} may be stuck in the opening of the {container.name}")
        else:
            own = YES if is_down else Finding(False, f"the {thing.name} is {self.where(thing)}")
        beneath = () if is_down else sorted(thing.rests_on - chain - {container.name})
        contents = [self._inside(self._get(name), container, chain | {thing.name}) for name in beneath]
        borne = max([own, *contents], key=lambda finding: (False, None, True).index(finding.holds))
        if not borne.holds and thing.error and thing.solid.bottom < solid.top + thing.error:
            borne = Finding(None, f"too little shows of the {thing.name} to tell how deep it lies")
        return every([borne, self._centred(thing, depth, f"the {container.name}")])

    def _is_down_in(self, thing: ObjectState, container: ObjectState) -> bool | None:
        return is_down_in(thing.solid, container.solid, self.error, self._error_of(thing))

    def _upright(self, thing: ObjectState) -> Finding:
        if thing.doubt or not thing.knows_up:
            unsure = Finding(None, f"the camera cannot tell which way up the {thing.name} is")
            return _known(thing) if thing.doubt else unsure
        if self.error and not (thing.held or thing.on_table or thing.rests_on or thing.linkage):
            return Finding(None, f"nothing is seen to bear the {thing.name}, so it may lean")
        tilt = thing.solid.tilt
        if thing.solid.model.ends_alike:
            tilt = min(tilt, math.pi - tilt)
        reason = f"the {thing.name} is tilted by {math.degrees(tilt):.0f} degrees"
        # A slight tilt is fitted as none, so on a curved floor it may lean by that slope.
        carriers = [self.objects[name].solid for name in thing.rests_on if self.error]
        slope = max((slope_under(thing.solid, carrier) for carrier in carriers), default=0.0)
        error = self._error_of(thing) / _ERROR_LEVER + min(slope, _ANGLE_TOLERANCE)
        return every([measured(_ANGLE_TOLERANCE - tilt, error, reason), self._unpropped(thing)])

    def _unpropped(self, thing: ObjectState) -> Finding:
        """What has fallen against it may hold it tipped, and hide that."""
        for other in self.objects.values() if thing.was_struck and thing.on_table else ():
            if other is not thing and other.on_table and self._touches(thing, other):
                return Finding(None, f"the {thing.name} may be propped against the {other.name}")
        return YES

    def _stacked(self, things: list[ObjectState]) -> Finding:
        if not (ready := every(map(_settled, things))).holds:
            return ready
        rising = sorted(things, key=lambda thing: thing.solid.position[2])
        return every(
            self._is_at(b, resolved(c.On(target=a.name), self.objects), None) for a, b in pairwise(rising)
        )

    def _lined_up(self, things: list[ObjectState], direction: str) -> Finding:
        if not (ready := every(map(_settled, things))).holds:
            return ready
        for thing in things:
            if thing.rests_on & {other.name for other in things}:
                return Finding(False, f"the {thing.name} is {self.where(thing)}")
        headings = np.array([math.atan2(y, x) for x, y in LINES[direction]])
        angles = (headings[:, None] + np.linspace(-_ANGLE_TOLERANCE, _ANGLE_TOLERANCE, 201)).ravel()
        across = np.array([thing.solid.position[:2] for thing in things]) @ [-np.sin(angles), np.cos(angles)]
        off = float(np.ptp(across, axis=0).min()) / 2
        reason = f"a centre is {off * 1000:.0f} mm from the best {direction} line, and 10 mm are allowed"
        return measured(_LINE_TOLERANCE - off, self._error_of_centres(*things) * 0.7, reason)

    def _within(self, thing: ObjectState, distance: float, limit: float, errors: float = 1.0) -> Finding:
        reason = (
            f"the {thing.name} is {self.where(thing)}: {distance * 1000:.0f} mm off, "
            f"and {limit * 1000:g} mm are allowed"
        )
        if thing.centre_error:
            reason += f" (without its model, its centre may be off by {thing.centre_error * 1000:.0f} mm)"
        return measured(limit - distance, self._error_of_centres(thing) + (errors - 1) * self.error, reason)

    def _centred(self, thing: ObjectState, depth: float, what: str) -> Finding:
        side = "inside" if depth > 0 else "outside"
        reason = f"the centre of the {thing.name} is {abs(depth) * 1000:.0f} mm {side} the edge of {what}"
        return measured(depth, self._error_of(thing) * 0.7, reason)


def _is_under_its_roof(thing: ObjectState, base: ObjectState) -> bool:
    return opens_sideways(base.solid) and is_stowed_in(thing.solid, base.solid)


def _known(thing: ObjectState) -> Finding:
    return Finding(None, f"the {thing.name} {thing.doubt}", frozenset([thing.name])) if thing.doubt else YES


def _settled(thing: ObjectState) -> Finding:
    if thing.held:
        return Finding(False, f"the {thing.name} is still in the gripper")
    return _known(thing) if thing.doubt else decided(thing.at_rest, f"the {thing.name} is not at rest")
