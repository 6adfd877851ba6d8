"""Putting a peg into a hole that is too tight to hit by sight: a guarded descent, and a search by touch."""

import math
from contextlib import suppress
from itertools import product
from typing import Annotated, Literal

import numpy as np

from caprig.monitors.conditions.places import Objects, resolved
from caprig.monitors.conditions.terms import Condition, Inside, IsAt, Name
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, rotation_z, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.solid import Solid
from caprig.skills.api.spec import (
    Argument,
    ObjectArgument,
    SkillSpec,
)
from caprig.skills.builtin.pick_and_place import SET_ASIDE, PickAndPlace
from caprig.skills.builtin.standing import stand_up
from caprig.skills.control.hand import come_down, let_go
from caprig.skills.control.looking import confirmed, examine, locate
from caprig.skills.control.motion import Motion, Touch, move, rise
from caprig.skills.planning.grasps import firm_force
from caprig.skills.planning.pairs import best_grasp
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError

_SEARCH_RADIUS, _FINEST = 0.006, 0.0006
_NEAREST, _FURTHER = 9, 20
"""Probes per grasp: the likeliest, and some not yet tried. Each tilts the peg a little in the fingers."""
_TWIST = 0.04
"""How far off the yaw of a small socket may be seen."""
_ABOVE, _LIFT, _ENTERED, _SEATED = 0.006, 0.002, 0.005, 0.003
_PROBING, _SEATING = Touch(force=4.0, speed=0.008), Touch(force=12.0, speed=0.03)
_FINGER_ROOM = 0.002
_PLUMB = 0.9995


class Insert(SkillSpec):
    """Put a peg down a tight hole, found by touch. Then `is_at(peg, inside(socket))` holds."""

    call: Literal["insert"] = "insert"
    obj: Annotated[Name, Argument("ObjectLike", "name_of", name="peg")]
    socket: ObjectArgument

    def precondition(self, objects: Objects) -> str | None:
        return f"Cannot insert the {self.obj} into itself." if self.obj == self.socket else None

    def effects(self, objects: Objects) -> list[Condition]:
        return [IsAt(obj=self.obj, place=Inside(target=self.socket))]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        _insert(context, pick_place, self.obj, self.socket)

    @property
    def load(self) -> str:
        return self.obj


def _insert(context: SkillContext, pick_place: PickAndPlace, peg_name: str, socket_name: str) -> None:
    place = resolved(Inside(target=socket_name), context.belief.objects)
    wanted, socket = IsAt(obj=peg_name, place=place), context.belief.tracks[socket_name]
    peg = pick_place.ready(peg_name, f"insert the {peg_name}", may_hold=True)
    locate(context, [peg, socket])
    if not confirmed(context, wanted):
        if context.belief.held is peg and np.abs(peg.solid.rotation[2]).max() < _PLUMB:
            pick_place.put(peg_name, SET_ASIDE)
        if peg.solid.model.round_axes == 2 and peg.solid.rolls:
            stand_up(context, pick_place, peg_name)
        _require_fit(context, peg, socket)
        pick_place.forget(peg)
        _insert_until_in(context, pick_place, peg, socket, wanted)
    pick_place.promise(wanted, lambda pick_place: _insert(context, pick_place, peg_name, socket_name))


def _insert_until_in(
    context: SkillContext, pick_place: PickAndPlace, peg: Track, socket: Track, wanted: IsAt
) -> None:
    for load in context.belief.loads(socket.name):
        if load is not peg:
            if context.belief.held is peg:
                pick_place.put(peg.name, SET_ASIDE)
            pick_place.clear_away(load)
    for attempt in range(pick_place.attempts):
        if context.belief.held is not peg:
            pick_place.pick(peg.name, _high_grasp(context, peg, socket.solid))
        with context.step("search by touch", obj=peg.name, place=wanted.place):
            try:
                is_in = _search(context, peg, socket, attempt)
            except PlanError as error:
                raise SkillError(f"Cannot insert the {peg.name} into the {socket.name}: {error}.") from error
        if not is_in:
            pick_place.put(peg.name, SET_ASIDE)
            problem = "touch finds no way down where the hole is seen, so it may be blocked or too narrow"
            continue
        let_go(context, gently=True)
        if (finding := examine(context, wanted)).holds:
            return
        if finding.holds is None:
            raise SkillError(f"Cannot tell whether {wanted}: {finding.reason}.", unknown=True)
        problem = finding.reason
    raise SkillError(f"The {peg.name} is not down in the {socket.name} after {pick_place.tries}: {problem}.")


def _require_fit(context: SkillContext, peg: Track, socket: Track) -> None:
    refusal, solid = f"Cannot insert the {peg.name} into the {socket.name}", peg.solid
    if solid.rolls or solid.is_container or np.abs(solid.rotation[2]).max() < 0.98:
        raise SkillError(f"{refusal}: a peg stands on a flat end.")
    # Sizes that are measured may be a little off, and then touch decides.
    slack = 0.0 if peg.size_is_exact and socket.size_is_exact else 0.002
    if (play := max(_play(turned, socket.solid) for turned in _squared(solid, socket.solid))) <= -slack:
        raise SkillError(f"{refusal}: it is {-play * 1000:.1f} mm wider than the hole.")
    needed = socket.solid.size[2] - WALL + context.cell.arm.gripper.tip + _FINGER_ROOM
    if solid.top - solid.bottom < needed:
        raise SkillError(f"{refusal}: it must be {needed * 100:.1f} cm long to leave the fingers a hold.")


def _high_grasp(context: SkillContext, peg: Track, socket: Solid) -> Array | None:
    """For a peg so short that the usual grasp would bring the fingers down on the rim."""
    lowest = peg.solid.bottom + socket.size[2] - WALL + context.cell.arm.gripper.tip + _FINGER_ROOM
    grasp = best_grasp(context, peg)
    if grasp is None or grasp.T_base_tool[2, 3] >= lowest:
        return None
    return transform((0, 0, lowest - grasp.T_base_tool[2, 3])) @ grasp.T_base_tool


def _squared(peg: Solid, socket: Solid) -> list[Solid]:
    """The peg just above the middle of the hole, at each yaw that is square to it, least turned first."""
    centre = (*socket.position[:2], socket.top + _ABOVE + peg.position[2] - peg.bottom)
    first = 0.0 if peg.is_round or socket.is_round else (socket.yaw - peg.yaw + math.pi / 4) % (math.pi / 2)
    first -= math.pi / 4 if first else 0.0
    turns = sorted((first + k * math.pi / 2 for k in (0, 1, -1, 2)), key=abs)
    return [peg.at(transform(centre, rotation_z(turn) @ peg.rotation)) for turn in turns]


def _play(peg: Solid, socket: Solid) -> float:
    """How much wider the hole is than the peg, where they are tightest."""
    half = socket.inner_half(WALL)
    if socket.is_round:
        return 2 * float(half[0] - peg.radius)
    return 2 * min(float(half[axis]) - peg.reach(socket.rotation[:, axis]) for axis in (0, 1))


def _search(context: SkillContext, peg: Track, socket: Track, attempt: int) -> bool:
    """Leaves the peg on the floor of the hole or, if it finds none, well above the socket."""
    context.close(firm_force(context.cell.arm.gripper))
    play, T_above = _approach(context, peg, socket)
    T_above = transform(-_seen_offset(context, peg)) @ T_above
    # The effort monitor then expects the contact, and the camera's still watch the socket.
    socket.touched = True
    rim = T_above[2, 3] - _ABOVE
    floor, start = rim - socket.solid.size[2] + WALL, T_above[2, 3]
    centre, is_round = peg.solid.position.copy(), peg.solid.is_round or socket.solid.is_round
    probes = _probes(play, socket.solid.yaw, is_round)
    for shift, twist in probes[:_NEAREST] + probes[_NEAREST + attempt * _FURTHER :][:_FURTHER]:
        T = transform(centre + np.append(shift, 0.0), rotation_z(twist)) @ transform(-centre) @ T_above
        move(context, Motion(_at_height(T, start)))
        if not move(context, Motion(_at_height(T, rim - _ENTERED), until=_PROBING)):
            move(context, Motion(_at_height(T, floor - _SEATED / 2), until=_SEATING))
            if context.T_base_tool[2, 3] < floor + _SEATED:
                return True
        elif (height := context.T_base_tool[2, 3]) > rim - _LIFT:
            start = height + _LIFT
        move(context, Motion(_at_height(T, start), speed=0.045))
        if context.belief.held is not peg:
            raise PlanError("it slipped out of the fingers")
    rise(context, T_above[2, 3] + 0.04)
    return False


def _approach(context: SkillContext, peg: Track, socket: Track) -> tuple[float, Array]:
    """Brings the peg over the hole. Returns its play there, and the pose of the tool."""
    T_peg_tool = np.linalg.inv(peg.solid.T_base_solid) @ context.T_base_tool
    options = _squared(peg.solid, socket.solid)
    play = max(_play(solid, socket.solid) for solid in options)
    poses = [
        s.T_base_solid @ T_peg_tool for s in options if _play(s, socket.solid) > min(play, 0.004) - 0.001
    ]
    others, seated = context.obstacles([peg, socket]), transform((0, 0, WALL - _ABOVE - socket.solid.size[2]))
    roomy = [T for T in poses if context.hand.can_come_down(others, seated @ T, context.width + 0.01)]
    if not roomy:
        raise PlanError("its neighbours leave the hand no room")
    if not context.cell.camera.on_wrist:
        # A palm that lies across the camera's line of sight leaves the peg in view.
        sight = np.array(context.cell.camera.position[:2]) - socket.solid.position[:2]
        with suppress(PlanError):
            return play, come_down(
                context, [T for T in roomy if abs(sight @ T[:2, 0]) > abs(sight @ T[:2, 1])]
            )
    return play, come_down(context, roomy)


def _seen_offset(context: SkillContext, peg: Track) -> Array:
    """Where the camera shows the held peg, from where it should be. The socket is seen as far off."""
    offset = context.belief.seen_in_hand(context.glance(), context.gate.state()) - peg.solid.position
    offset[2] = 0.0
    return offset if np.linalg.norm(offset) < _SEARCH_RADIUS else np.zeros(3)


def _probes(play: float, yaw: float, is_round: bool) -> list[tuple[Array, float]]:
    """Shifts and twists of the peg, likeliest first, so close together that one of them must fit."""
    step = max(play * (0.75 if is_round else 0.65), _FINEST)
    count, along = int(_SEARCH_RADIUS / step), rotation_z(yaw)[:2, :2]
    grid = [step * np.array(cell) for cell in product(range(-count, count + 1), repeat=2)]
    probes = [
        (shift, twist)
        for shift in grid
        for twist in ((0.0,) if is_round else (0.0, _TWIST, -_TWIST))
        if math.hypot(*shift) <= _SEARCH_RADIUS
    ]
    probes.sort(key=lambda probe: math.hypot(*probe[0], 0.075 * probe[1]))
    return [(along @ shift, twist) for shift, twist in probes]


def _at_height(T: Array, height: float) -> Array:
    return transform((*T[:2, 3], height), T[:3, :3])
