"""Where a fixed mesh may stand, when only some of it shows: each point votes for where it could be on it."""

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.kernels import kernel
from caprig.robot.objects.model import ObjectModel

_MOST_SEEN, _MOST_OWN = 80, 700
_CELLS = 14
"""Along the model's length."""


def voted_centres(
    model: ObjectModel, rotation: Array, points: Array, eye: Array, heights: tuple[float, float]
) -> tuple[Array, float]:
    """The model's centre that most points agree on, within those `heights`, and the share of them that do."""
    own, normals = (values[:: len(values) // _MOST_OWN + 1] @ rotation.T for values in model.surface)
    own = own[normals @ (eye - points.mean(axis=0)) > 0]
    seen = np.ascontiguousarray(points[:: len(points) // _MOST_SEEN + 1])
    centre, votes = _vote(seen, np.ascontiguousarray(own), max(model.size) / _CELLS, *heights)
    return centre, votes / len(seen)


@kernel
def _vote(seen: Array, own: Array, cell: float, lowest: float, highest: float) -> tuple[Array, int]:
    count, levels = 6 * _CELLS, int((highest - lowest) / cell) + 1
    left, near = seen[:, 0].mean() - count * cell / 2, seen[:, 1].mean() - count * cell / 2
    # For each cell: its votes, its last voter, and the sums of the centres that were proposed.
    tally = np.zeros((count, count, levels, 5), np.float32)
    best = tally[0, 0, 0]
    for voter in range(len(seen)):
        for point in own:
            x, y, z = seen[voter, 0] - point[0], seen[voter, 1] - point[1], seen[voter, 2] - point[2]
            i, j = int((x - left) / cell), int((y - near) / cell)
            if not (lowest <= z <= highest and 0 <= i < count and 0 <= j < count):
                continue
            entry = tally[i, j, int((z - lowest) / cell)]
            if entry[1] != voter + 1:
                entry[0], entry[1] = entry[0] + 1, voter + 1
                entry[2], entry[3], entry[4] = entry[2] + x, entry[3] + y, entry[4] + z
                if entry[0] > best[0]:
                    best = entry
    return best[2:].astype(np.float64) / max(best[0], 1), int(best[0])
