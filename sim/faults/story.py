"""What happened when in an undisturbed run of an episode. It tells a fault when it can strike."""

from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.model.spec import FINGERS, TOOL
from caprig.robot.objects.world_state import ObjectState
from caprig.sim.world import World

_LANDING_TICKS = 10


@dataclass(frozen=True, eq=False)
class Carry:
    """One object's time in the gripper."""

    begins: int
    """The tick at which the arm finished with the object before."""
    closing: range
    held: range
    taken: ObjectState
    left: ObjectState | None
    """Where it landed, if it was let go."""
    base: ObjectState | None
    """What it landed on, if not the table."""
    before: ObjectState
    T_base_tool: Array
    width: float
    """These three are as the fingers began to close."""


class Story:
    def __init__(self, world: World) -> None:
        self.moving = [tick for motion in world.motions if motion.kind == "arm" for tick in motion.ticks]
        self.ends = max((motion.ticks.stop for motion in world.motions), default=0)
        tool = world.model.site(TOOL).id
        self.tool: Array = np.array(
            [world.posed(tick).site_xpos[tool].copy() for tick in range(self.ends + 1)]
        )
        """(ticks, 3)."""
        self.carries: list[Carry] = []
        gripping = [motion for motion in world.motions if motion.kind != "arm"]
        begins = 0
        for closing in (motion.ticks for motion in gripping if motion.kind == "close"):
            truth = world.truth(closing.stop)
            taken = next((thing for thing in truth.values() if thing.held), None)
            if taken is None or closing.start < begins:
                continue
            opening = next(
                (m.ticks for m in gripping if m.kind == "open" and m.ticks.start >= closing.stop), None
            )
            held = range(closing.stop, opening.start if opening else self.ends)
            left = (
                world.truth(min(opening.stop + _LANDING_TICKS, world.tick))[taken.name] if opening else None
            )
            base = truth[min(left.rests_on)] if left and left.rests_on else None
            before, posed = world.truth(closing.start)[taken.name], world.posed(closing.start)
            T_base_tool = transform(posed.site_xpos[tool], posed.site_xmat[tool].reshape(3, 3))
            width = sum(float(posed.joint(finger).qpos[0]) for finger in FINGERS)
            self.carries.append(Carry(begins, closing, held, taken, left, base, before, T_base_tool, width))
            begins = opening.stop if opening else self.ends
