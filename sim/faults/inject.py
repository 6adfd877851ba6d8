"""Setting a fault to strike a world."""

from caprig.sim.faults import objects, props, sensors
from caprig.sim.faults.stage import Stage
from caprig.sim.faults.story import Story
from caprig.sim.scene.draws import generator
from caprig.sim.world import World

_FAULTS = {
    "slip": objects.slip,
    "shove": objects.shove,
    "knock": objects.knock,
    "block": props.block,
    "empty-grasp": objects.empty_grasp,
    "intruder": props.intruder,
    "freeze": sensors.freeze,
    "bump": sensors.bump,
}


def inject(name: str, world: World, undisturbed: World) -> Stage:
    """`undisturbed` has played the same episode. The stage's `onset` is set if and when the fault strikes."""
    stage = Stage(world, Story(undisturbed), generator(world.layout.seed, name))
    ticks = _FAULTS[name](stage)
    world.before_tick = lambda: next(ticks, None)
    return stage
