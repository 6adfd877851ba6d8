"""The objects in one levelled frame, from its colour and depth alone."""

from collections.abc import Sequence

import numpy as np

from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.recognition import Detection, recognise
from caprig.monitors.perception.strangers import describe_the_rest
from caprig.monitors.perception.tabletop import over_the_table
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.parts import Part


def detect(
    frame: Frame, catalogue: Sequence[Part] = (), within: Mask | None = None
) -> list[tuple[Detection, Mask]]:
    """Those that show in the pixels `within`, or else anywhere on the table, each with its pixels."""
    explanation = Explanation(frame, np.asarray(~(over_the_table(frame) if within is None else within)))
    named = recognise(explanation, catalogue, {})
    strangers = describe_the_rest(explanation)
    return [*((one, explanation.mask_of(one.hypothesis)) for one in named), *strangers]
