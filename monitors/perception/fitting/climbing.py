"""Moving a model until its gain stops rising: a pattern search, since gain has no gradient."""

import math

import numpy as np

from caprig.monitors.perception.fitting.scoring import (
    GAIN,
    ROTATION,
    ROUND,
    SIZE,
    TURN,
    Image,
    Surface,
    compare,
)
from caprig.robot.geometry.transforms import Array
from caprig.robot.kernels import inlined, kernel

_MOST_ROUNDS = 30
_FREE_OVERLAP, _COST_A_METRE = 0.003, 500.0


@inlined
def _copy(source: Array, target: Array) -> None:
    """A slice assignment would take seconds to compile."""
    for entry in range(len(source)):
        target[entry] = source[entry]


@inlined
def _move(
    surface: Surface, state: Array, move: Array, share: float, limits: Array, rest: float, new: Array
) -> None:
    _copy(state, new)
    for entry in range(ROTATION):
        new[entry] = min(max(state[entry] + share * move[entry], limits[0, entry]), limits[1, entry])
    angle = math.sqrt(move[TURN] ** 2 + move[TURN + 1] ** 2 + move[TURN + 2] ** 2)
    if angle > 0:
        x, y, z = move[TURN] / angle, move[TURN + 1] / angle, move[TURN + 2] / angle
        cosine, sine = math.cos(share * angle), math.sin(share * angle)
        for column in range(ROTATION, ROTATION + 3):
            a, b, c = state[column], state[column + 3], state[column + 6]
            along = (x * a + y * b + z * c) * (1 - cosine)
            new[column] = a * cosine + (y * c - z * b) * sine + x * along
            new[column + 3] = b * cosine + (z * a - x * c) * sine + y * along
            new[column + 6] = c * cosine + (x * b - y * a) * sine + z * along
    if not math.isnan(rest):
        vertices, lowest, last_row = surface.vertices, np.inf, ROTATION + 6
        up = new[last_row] * new[SIZE], new[last_row + 1] * new[SIZE + 1], new[last_row + 2] * new[SIZE + 2]
        for index in range(len(vertices)):
            lowest = min(
                lowest, up[0] * vertices[index, 0] + up[1] * vertices[index, 1] + up[2] * vertices[index, 2]
            )
        new[2] = rest - lowest


@inlined
def _overlap(surface: Surface, state: Array, obstacles: Array) -> float:
    """Each obstacle is the state of a box or a cylinder."""
    total, R = 0.0, ROTATION
    for other in obstacles:
        for point in surface.samples:
            a, b, c = point[0] * state[SIZE], point[1] * state[SIZE + 1], point[2] * state[SIZE + 2]
            x = state[R] * a + state[R + 1] * b + state[R + 2] * c + state[0] - other[0]
            y = state[R + 3] * a + state[R + 4] * b + state[R + 5] * c + state[1] - other[1]
            z = state[R + 6] * a + state[R + 7] * b + state[R + 8] * c + state[2] - other[2]
            a = abs(other[R] * x + other[R + 3] * y + other[R + 6] * z)
            b = abs(other[R + 1] * x + other[R + 4] * y + other[R + 7] * z)
            c = abs(other[R + 2] * x + other[R + 5] * y + other[R + 8] * z)
            if other[ROUND]:
                a = b = math.hypot(a, b)
            depth = min(other[SIZE] / 2 - a, other[SIZE + 1] / 2 - b, other[SIZE + 2] / 2 - c)
            total += max(depth - _FREE_OVERLAP, 0.0)
    return total * _COST_A_METRE


@kernel
def climb(
    image: Image,
    surface: Surface,
    states: Array,
    rests: Array,
    moves: Array,
    limits: Array,
    obstacles: Array,
    halvings: int,
    stride: int,
    slack: float,
) -> Array:
    """Improves each of the `states` in place, and gives their gains.

    Each move is tried both ways, and halved when neither helps. A state's underside stays at its height in
    `rests`, unless that is NaN. `limits` (2, 7) bound position and size. Reaching into one of the
    `obstacles` costs gain, since pixels cannot tell what hides a model from what it overlaps.
    """
    gains, trial, shares = np.empty(len(states)), np.empty(states.shape[1]), np.empty(len(moves))
    finest = 0.5**halvings
    for index in range(len(states)):
        state = states[index]
        _move(surface, state, moves[0], 0.0, limits, rests[index], state)
        best = compare(image, surface, state, stride, slack, 0)[GAIN] - _overlap(surface, state, obstacles)
        shares[:] = 1.0
        for _ in range(_MOST_ROUNDS):
            longest = 0.0
            for which in range(len(moves)):
                if abs(shares[which]) < finest:
                    continue
                for _side in range(2):
                    _move(surface, state, moves[which], shares[which], limits, rests[index], trial)
                    gain = compare(image, surface, trial, stride, slack, 0)[GAIN]
                    if gain > best and (gain := gain - _overlap(surface, trial, obstacles)) > best:
                        _copy(trial, state)
                        best = gain
                        break
                    shares[which] = -shares[which]
                else:
                    shares[which] /= 2
                longest = max(longest, abs(shares[which]))
            if longest < finest:
                break
        gains[index] = best
    return gains
