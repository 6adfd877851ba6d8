"""The simulator's true state. It only grades: nothing that acts or monitors may read it."""

from typing import Any

import mujoco
import numpy as np

from caprig.robot.geometry import transform
from caprig.robot.model import FINGERS, TABLE
from caprig.robot.parts import ObjectState
from caprig.sim.layout import Layout
from caprig.sim.physics import body_name

_TOUCH = 0.0005
_SUPPORTING = 0.5
"""A contact bears weight when its normal is within 60 degrees of the vertical."""
_REST_SPEED, _REST_SPIN = 0.01, 0.3


def read_truth(model: Any, data: Any, velocities: Any, layout: Layout) -> dict[str, ObjectState]:
    """`data` is posed and awake: the live data lists no contacts between sleeping bodies."""
    margins = model.geom_margin.copy()
    model.geom_margin[:] = _TOUCH
    mujoco.mj_collision(model, data)
    model.geom_margin[:] = margins
    ids = [model.body(body_name(index)).id for index in range(len(layout.bodies))]
    names = {body_id: body.name for body_id, body in zip(ids, layout.bodies, strict=True)}
    fingers, table = {model.geom(name).id for name in FINGERS}, model.geom(TABLE).id
    touching: dict[int, set[int]] = {body_id: set() for body_id in ids}
    beneath: dict[int, set[int]] = {body_id: set() for body_id in ids}
    for (first, second), rise in zip(data.contact.geom.tolist(), data.contact.frame[:, 2], strict=True):
        for geom, other, lift in ((second, first, rise), (first, second, -rise)):
            if (body_id := model.geom_bodyid[geom]) in names:
                touching[body_id].add(other)
                if lift > _SUPPORTING:
                    beneath[body_id].add(other)
    truth = {}
    for body_id, body in zip(ids, layout.bodies, strict=True):
        solid = body.solid.at(transform(data.xpos[body_id], data.xmat[body_id].reshape(3, 3)))
        motion = np.zeros(6) if body.fixed else velocities[model.body_dofadr[body_id] :][:6]
        still = np.linalg.norm(motion[:3]) < _REST_SPEED and np.linalg.norm(motion[3:]) < _REST_SPIN
        carriers = {model.geom_bodyid[geom] for geom in beneath[body_id]}
        truth[body.name] = ObjectState(
            body.name,
            body.kind,
            body.color,
            solid,
            body.slots,
            on_table=table in beneath[body_id] or (body.fixed and solid.bottom < _TOUCH),
            rests_on=frozenset(names[carrier] for carrier in carriers if carrier in names),
            held=fingers <= touching[body_id],
            at_rest=bool(still) and not fingers & touching[body_id],
        )
    return truth
