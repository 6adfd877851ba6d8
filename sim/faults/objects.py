"""Faults that move an object. They do it by forces and friction alone."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from caprig.robot.geometry.transforms import Array, apply, cross, invert
from caprig.robot.model.profile import Gripper
from caprig.robot.model.spec import TOOL
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import WorldState
from caprig.sim.engines.physics import body_name
from caprig.sim.faults.stage import Stage, Ticks
from caprig.sim.faults.story import Carry, Story
from caprig.sim.world import TICK, World

_GRAVITY = 9.81
_SHOVE_SPEED, _SNATCH_SPEED = 0.35, 0.7
_LONGEST_PUSH = 25
_FALL = 0.03
"""Far enough for an object to leave the pads."""
_ESCAPES = np.arange(1, 100) * 0.002
"""The distances by which an object may be snatched."""
_OUT_OF_GRIP = 0.012
_WEDGED, _PRISED = 8, 0.003
"""What has not fallen after that many ticks is wedged. The fingers then part by this much a tick."""
_NONE = np.zeros(3)


def slip(stage: Stage) -> Ticks[None]:
    """In mid-air, the grip loses its friction until the object is out of the fingers.

    What its shape keeps there, as a lip or a waist does, prises them apart.
    """
    story, world = stage.story, stage.world
    chances = [
        (tick, carry.taken.name)
        for carry in story.carries
        for tick in carry.held
        if math.dist(story.tool[tick], story.tool[carry.held.start]) > _FALL
        and (carry.left is None or math.dist(story.tool[tick], story.tool[carry.held.stop]) > _FALL)
    ]
    name = yield from stage.at_one_of(chances)
    if name is None or not world.truth()[name].held:
        return
    body = _body(world, name)
    world.dynamics.set_slippery(body, True)
    stage.strike()
    in_hand, (width, force) = _from_tool(world, body), world.finger_aim
    opening, aim = world.state().width, world.finger_aim
    for tick in range(_LONGEST_PUSH):
        yield
        shift = _from_tool(world, body) - in_hand
        if np.linalg.norm(shift) > _FALL and shift[2] < _FALL / 2:
            break
        # A later command to the gripper outranks this.
        if tick >= _WEDGED and world.finger_aim == aim:
            opening = min(opening + _PRISED, world.cell.arm.gripper.max_width)
            world.aim_fingers(opening, force)
            aim = world.finger_aim
    if world.finger_aim == aim != (width, force):
        world.aim_fingers(width, force)
    world.dynamics.set_slippery(body, False)


def shove(stage: Stage) -> Ticks[None]:
    """The object to be picked, or the one to be placed on, slides 2 to 6 cm before the hand gets there."""
    story, tip, chances = stage.story, stage.world.cell.arm.gripper.tip, []
    for carry in story.carries:
        hanging = story.tool[carry.held.start, 2] - carry.taken.solid.bottom
        for target, ticks, below in (
            (carry.taken, range(carry.begins, carry.closing.start), tip),
            (carry.base, carry.held, hanging),
        ):
            if target is not None and target.on_table:
                ahead = story.tool[ticks.start : ticks.stop] - target.solid.position
                above = ahead[:, 2] - below > target.solid.top - target.solid.position[2] + 0.01
                clear = above | (np.hypot(ahead[:, 0], ahead[:, 1]) > target.solid.radius + 0.1)
                chances += [(ticks[index], target.name) for index in np.flatnonzero(clear)]
    if (name := (yield from stage.at_one_of(chances))) is None:
        return
    if (offset := next(_ways_clear(stage, name, (0.02, 0.06)), None)) is not None:
        stage.strike()
        yield from _slide(stage.world, name, offset, _SHOVE_SPEED)


def empty_grasp(stage: Stage) -> Ticks[None]:
    """As the fingers start to close, the object is snatched from between them.

    One that a finger would hold back, as in a pinch of its rim, goes just before the fingers reach it.
    """
    world, gripper = stage.world, stage.world.cell.arm.gripper
    chances = [_last_chance(carry, stage.story, gripper) for carry in stage.story.carries]
    chance = yield from stage.at_one_of([(tick, (name, ways)) for tick, (name, ways) in chances if ways])
    if chance is None:
        return
    (name, offsets), truth = chance, world.truth()
    offsets = [offsets[index] for index in stage.rng.permutation(len(offsets))]
    stage.strike()
    yield from _slide(
        world, name, max(offsets, key=lambda o: min(_room(truth, name, o), 0.02)), _SNATCH_SPEED
    )


def _last_chance(carry: Carry, story: Story, gripper: Gripper) -> tuple[int, tuple[str, list[Array]]]:
    """A tick, the object's name, and the offsets that leave the fingers nothing to close on."""
    solid, tick = carry.before.solid, carry.closing.start
    escapes = list(_escapes(solid, carry.T_base_tool, carry.width, gripper))
    if offsets := [offset for offset, is_free in escapes if is_free]:
        return tick, (carry.taken.name, offsets)
    is_above = story.tool[carry.begins : tick, 2] - gripper.tip > solid.top + _FALL
    return carry.begins + int(np.flatnonzero(is_above).max(initial=0)), (
        carry.taken.name,
        [o for o, _ in escapes],
    )


def _escapes(
    solid: Solid, T_base_tool: Array, width: float, gripper: Gripper
) -> Iterator[tuple[Array, bool]]:
    """Level offsets, across the pads or away from the palm, and whether each passes clear of the fingers."""
    across, _, away = T_base_tool[:2, :3].T
    points = apply(invert(T_base_tool), solid.surface[0])
    for way in (way / np.linalg.norm(way) for way in (-across, across, away) if np.linalg.norm(way) > 0.5):
        x, y, z = np.moveaxis(points + _ESCAPES[:, None, None] * (way @ T_base_tool[:2, :3]), -1, 0)
        beyond = np.maximum(np.abs(x) - gripper.finger[0] / 2, z - gripper.tip)
        sideways = np.abs(y) - width / 2
        in_reach = sideways < gripper.finger[1]
        is_out = ~((beyond < _OUT_OF_GRIP) & in_reach).any(axis=1)
        hits = ((beyond < 0) & in_reach & (sideways > 0)).any(axis=1)
        if is_out.any():
            yield way * _ESCAPES[is_out.argmax()], not hits[: is_out.argmax()].any()


def knock(stage: Stage) -> Ticks[None]:
    """A blow throws an object that has been put somewhere onto the table nearby."""
    story, world, chances = stage.story, stage.world, []
    for index, carry in enumerate(story.carries):
        if (left := carry.left) is None:
            continue
        # For as long as it is neither taken again nor under another.
        later = story.carries[index + 1 :]
        ends = [c.closing.start for c in later if c.taken.name == left.name]
        ends += [c.held.stop for c in later if c.base and c.base.name == left.name]
        ticks = range(carry.held.stop, min([story.ends, *ends]))
        reach = left.solid.distance(story.tool[ticks.start : ticks.stop])
        busy = {tick for other in later for tick in other.held}
        chances += [
            (t, left.name) for t, d in zip(ticks, reach, strict=True) if d > (0.08 if t in busy else 0.03)
        ]
    if (name := (yield from stage.at_one_of(chances))) is None:
        return
    truth = world.truth()
    solid = truth[name].solid
    # It has to clear whatever it lies on, however wide that is.
    beyond = solid.radius + max((truth[base].solid.radius for base in truth[name].rests_on), default=0.0)
    ways = (
        _ways_clear(stage, name, span, flying=True) for span in ((0.06, 0.16), (beyond / 2, beyond + 0.06))
    )
    if (offset := next(chain.from_iterable(ways), None)) is None:
        return
    rims = [o.solid.top for o in truth.values() if o.solid.is_container and o.name in truth[name].rests_on]
    rise = math.sqrt(2 * _GRAVITY * (max(rims) - solid.bottom + 0.04)) if rims else 0.3
    flight = (rise + math.sqrt(rise**2 + 2 * _GRAVITY * max(solid.bottom, 0.0))) / _GRAVITY
    body = _body(world, name)
    # It slides on after it lands, so it is aimed short.
    velocity = np.append(offset / (flight + 0.06), rise + _GRAVITY * TICK)
    stage.strike()
    world.dynamics.push(body, world.layout.bodies[body].mass * velocity / TICK, _NONE)
    yield
    world.dynamics.push(body, _NONE, _NONE)


def _body(world: World, name: str) -> int:
    return [body.name for body in world.layout.bodies].index(name)


def _from_tool(world: World, body: int) -> Array:
    posed = world.posed(-1)
    offset: Array = posed.body(body_name(body)).xpos - posed.site(TOOL).xpos
    return offset


def _ways_clear(
    stage: Stage, name: str, distances: tuple[float, float], flying: bool = False
) -> Iterator[Array]:
    """Random offsets that leave the object in the work area and clear of the others."""
    truth, area = stage.world.truth(), stage.world.cell.work_area
    for _ in range(100):
        angle = stage.rng.uniform(0, 2 * math.pi)
        offset = np.array([math.cos(angle), math.sin(angle)]) * stage.rng.uniform(*distances)
        in_area = (np.abs(truth[name].solid.position[:2] + offset - area.centre) < area.half + 0.02).all()
        if in_area and _room(truth, name, offset) > 0.01 and (flying or _room(truth, name, offset / 2) > 0):
            yield offset


def _room(truth: WorldState, name: str, offset: Array) -> float:
    solid = truth[name].solid
    riders = [
        o
        for o in truth.values()
        if o.solid.bottom > solid.bottom
        and solid.hull().distance(o.solid.position[None] * (1, 1, 0) + (0, 0, solid.position[2]))[0] < 0
    ]
    others = [o.solid for o in truth.values() if o.name != name and not o.held and o not in riders]
    return min(
        (float(separation(footprint(solid) + offset, footprint(other))) for other in others), default=1.0
    )


def _slide(world: World, name: str, offset: Array, speed: float) -> Ticks[None]:
    """Push at its foot, so that it does not tip, with whatever force keeps up the speed."""
    body, solid = _body(world, name), world.truth()[name].solid
    drawn, distance = world.layout.bodies[body], float(np.linalg.norm(offset))
    if drawn.fixed:
        return
    mass, direction, deceleration = drawn.mass, offset / distance, max(drawn.friction, 0.1) * _GRAVITY
    steady = mass * deceleration * direction
    for _ in range(_LONGEST_PUSH):
        frame, velocity = world.posed(-1).body(body_name(body)), world.dynamics.twist(body)[:2]
        left = distance - (frame.xpos[:2] - solid.position[:2]) @ direction
        if left < 0.0005:
            break
        shortfall = (
            mass * (direction * min(speed, math.sqrt(deceleration * left), left / TICK) - velocity) / TICK
        )
        steady += 0.2 * shortfall
        force = np.append(steady + 0.7 * shortfall, 0.0)
        world.dynamics.push(body, force, cross((0, 0, solid.bottom - frame.xipos[2]), force))
        yield
    world.dynamics.push(body, _NONE, _NONE)
