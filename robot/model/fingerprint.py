"""Hashes of what a cell means, whatever its files are called and however they are laid out."""

import hashlib
import json

from caprig.robot.model.cell import Cell
from caprig.robot.model.mesh_files import hull_vertices

_PARTS = {
    "geometry": {"work_area", "fixed", "keep_out", "base_height", "table"},
    "limits": {"workspace", "payload", "gate", "sensor_delay"},
    "speed": {"max_tool_speed"},
    "calibration": {"camera", "cameras"},
    "drivers": {"drivers"},
}


def digest(value: object) -> str:
    """SHA-256 of bytes, or of JSON data in one canonical form."""
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


def cell_fingerprints(cell: Cell) -> dict[str, str]:
    """One hash for each part, so that a change can be named."""
    arm = cell.arm.model_dump(mode="json", exclude={"urdf", "gripper"})
    if arm["max_turn_speed"] is None:
        del arm["max_turn_speed"]
    # A mesh counts by its hull, which is all that is used of it.
    meshes = [sorted(hull_vertices(path).tolist()) for path in cell.arm.chain().mesh_files()]
    values = cell.model_dump(mode="json", exclude={"arm"})
    # These count only where they are used, so that certificates which are older than they still hold.
    del values["camera"]["name"]
    values["cameras"] = values["cameras"] * (len(cell.all_cameras) > 1)
    optional = [
        (values, "base_height"),
        (values, "table"),
        (values, "cameras"),
        (values["camera"], "noiseless"),
    ]
    for owner, key in optional + [(values["drivers"], "cameras")] * bool(cell.drivers):
        if not owner[key]:
            del owner[key]
    return {
        **({"detector": digest(cell.detector)} if cell.detector else {}),
        **({"dynamics": digest(values["dynamics"])} if cell.dynamics else {}),
        "arm": digest([arm, digest(cell.arm.urdf.read_bytes().replace(b"\r\n", b"\n")), *meshes]),
        "gripper": digest(cell.arm.gripper.model_dump(mode="json")),
        **{part: digest({key: values[key] for key in keys & values.keys()}) for part, keys in _PARTS.items()},
    }
