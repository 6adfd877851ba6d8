"""Faults of the sensors."""

from dataclasses import replace

import numpy as np

from caprig.sim.faults.stage import Stage, Ticks

_BUMP = 0.02


def freeze(stage: Stage) -> Ticks[None]:
    """Frames stop coming, or one frame repeats with fresh stamps, or the joint readings stop."""
    world = stage.world
    kind = yield from stage.at_one_of(
        [(t, k) for t in stage.story.moving for k in ("stop", "repeat", "joints")]
    )
    if kind is None:
        return
    stage.strike()
    if kind == "joints":
        world.stuck_state = world.state()
    else:
        last = world.frame(camera=(camera := _any_camera(stage)))
        world.stuck_frames[camera] = lambda time: replace(last, time=time) if kind == "repeat" else last


def _any_camera(stage: Stage) -> int:
    return int(stage.rng.integers(len(stage.world.cameras)))


def bump(stage: Stage) -> Ticks[None]:
    """A camera moves 2 cm in a random direction."""
    if (yield from stage.at_one_of([(tick, True) for tick in stage.story.moving])):
        direction = stage.rng.normal(size=3)
        stage.strike()
        stage.world.cameras[_any_camera(stage)].shift(
            stage.world.now(), direction * _BUMP / np.linalg.norm(direction)
        )
