"""Signed distances to a mesh, looked up in a grid."""

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array
from caprig.robot.kernels import kernel

_CELLS, _FINEST = 250_000, 0.0012
_MARGIN_CELLS = 5


class DistanceField:
    """Good to a third of `step`, or `step` at corners. What a surface with holes encloses is outside."""

    def __init__(self, mesh: TriangleMesh) -> None:
        from scipy import ndimage

        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        self.step = step = max(float(np.prod(high - low + 0.02) / _CELLS) ** (1 / 3), _FINEST)
        self._origin = low - _MARGIN_CELLS * step
        shape = np.ceil((high - low) / step).astype(int) + 2 * _MARGIN_CELLS + 1
        points, normals, _ = mesh.sample(step / 2.2)
        places = (points - self._origin) / step
        # Each cell keeps the sample nearest to its centre, which is written last.
        order = np.argsort(-np.abs(places - np.rint(places)).sum(axis=1))
        sample = np.full(shape, -1, np.int32)
        sample[tuple(np.rint(places[order]).astype(int).T)] = order
        nearest = sample[tuple(ndimage.distance_transform_edt(sample < 0, None, False, True))]
        offsets = self._origin + np.moveaxis(np.indices(shape), 0, -1) * step - points[nearest]
        across, distance = (offsets * normals[nearest]).sum(axis=-1), np.linalg.norm(offsets, axis=-1)
        # Near the surface its normal tells the side. The band is wide enough to close gaps between samples.
        is_near = distance < 1.3 * step
        regions = ndimage.label(~is_near)[0]
        signed = np.where(regions == regions[0, 0, 0], distance, -distance)
        self._values = np.where(
            is_near, np.where(sample < 0, np.copysign(distance, across), across), signed
        ).astype(np.float32)

    def __call__(self, points: Array) -> Array:
        return _look_up(self._values, (points - self._origin) / self.step, self.step)


@kernel
def _look_up(values: Array, places: Array, step: float) -> Array:
    distances = np.empty(len(places))
    for index in range(len(places)):
        x, y, z = places[index]
        a = min(max(x, 0.0), values.shape[0] - 1.001)
        b = min(max(y, 0.0), values.shape[1] - 1.001)
        c = min(max(z, 0.0), values.shape[2] - 1.001)
        i, j, k, total = int(a), int(b), int(c), 0.0
        for di in range(2):
            for dj in range(2):
                for dk in range(2):
                    weight = (1 - abs(a - i - di)) * (1 - abs(b - j - dj)) * (1 - abs(c - k - dk))
                    total += weight * values[i + di, j + dj, k + dk]
        beyond = step * np.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2)
        # Outside the grid: never more than the true distance, since the shape lies within.
        distances[index] = np.hypot(total, beyond) if beyond > 0 else total
    return distances
