"""Shape from shading, for objects of one colour. Depth is too coarse to show a curve or a small face."""

import numpy as np

from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.regions import shrunk
from caprig.monitors.perception.segments import FEWEST_PIXELS
from caprig.robot.geometry.camera import Pixels

_MOST_UNLIKE = 0.15


def true_to_its_shading(explanation: Explanation, hypothesis: Hypothesis, pixels: Pixels) -> float:
    """One, less the share of these pixels' brightness that no light on its faces explains."""
    if hypothesis.tone is None:
        return 1.0
    image, surface = explanation.image, hypothesis.surface
    top, left, nearness, faces = s.draw(image, surface, hypothesis.state, 1)
    window = np.s_[top : top + len(faces), left : left + faces.shape[1]]
    own = (nearness > 0) & shrunk(explanation.mask(pixels), 1)[window]
    if np.count_nonzero(own) < 2 * FEWEST_PIXELS:
        return 1 - _MOST_UNLIKE
    brightness = image.pixels[window][own, :3].sum(axis=1)
    normals = np.column_stack([surface.normals[faces[own]], np.ones(len(brightness))])
    misfit = np.abs(normals @ np.linalg.lstsq(normals, brightness)[0] - brightness).mean()
    return 1 - min(float(misfit / (brightness.mean() + 1)), _MOST_UNLIKE)
