"""Whether a cell's fixed camera looks at the work area at all."""

from itertools import product

import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import apply, invert
from caprig.robot.model.cell import Area, Cell
from caprig.robot.model.mount import Camera

_LEAST_SHARE = 0.25
"""A scene may keep to one end of the area, but with less than this in view the pose is a mistake."""
_SAMPLES = 9


def require_view(cell: Cell) -> None:
    """Not a rule of cell files, since `caprig calibrate` must read one whose camera is still misplaced."""
    for camera in cell.all_cameras:
        name = "camera" if len(cell.all_cameras) == 1 else f"camera {camera.name!r}"
        _require_view(camera, name, cell.work_area, _LEAST_SHARE if camera is cell.camera else 1e-9)


def _require_view(camera: Camera, name: str, area: Area, least: float) -> None:
    share = 1.0 if camera.on_wrist else _share_seen(camera, area)
    if share >= least:
        return
    hint = "Check its position and where it looks, in the arm's base frame."
    if camera.quaternion:
        hint = "Its quaternion is x, y, z, w, of the optical frame: z forward, x right and y down."
        w, x, y, z = camera.quaternion
        if _share_seen(camera.model_copy(update={"quaternion": (x, y, z, w)}), area) >= _LEAST_SHARE:
            hint = f"Its quaternion seems to be w, x, y, z. Write it as x, y, z, w: {[x, y, z, w]}."
    raise InputError(f"The cell's {name} does not see the work area ({share:.0%} of it is in view). {hint}")


def _share_seen(camera: Camera, area: Area) -> float:
    grid = np.array(list(product(np.linspace(*area.x, _SAMPLES), np.linspace(*area.y, _SAMPLES), [0.0])))
    points = apply(invert(camera.T_base_camera), grid)
    pixels = camera.intrinsics.project(points[points[:, 2] > 0])
    in_frame = ((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=1)
    return int(in_frame.sum()) / len(grid) if camera.position[2] > 0 else 0.0
