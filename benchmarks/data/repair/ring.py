import math

from caprig.skills import Place, at, put


def on_circle(angle: float) -> Place:
    radius = 0.09
    return at((0.42 - radius * math.cos(angle), 0.0 - radius * math.sin(angle)))


turn = 2.094
put("red block", on_circle(0))
put("green block", on_circle(turn))
put("blue block", on_circle(2 * turn))
