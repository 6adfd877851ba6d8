"""A camera's noise. Drawing it anew for each frame would cost as much as casting the rays."""

from dataclasses import dataclass
from functools import cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from caprig.sim.scene.draws import generator

_OFFSETS = 2**17


@dataclass(frozen=True, eq=False)
class Grain:
    depth: NDArray[np.float32]
    """Standard normal."""
    chance: NDArray[np.float32]
    """Uniform from 0 to 1."""
    color: NDArray[np.float32]
    """(n, 3), uniform with a deviation of 1."""


def grain(seed: int, time: float, count: int) -> Grain:
    """For `count` pixels of one frame: three stretches of a long fixed sequence, each from its own offset."""
    bank, digest = (
        _bank(max(count - 1, _OFFSETS - 1).bit_length()),
        blake2b(f"{seed} {time:.3f}".encode()).digest(),
    )
    a, b, c = (int.from_bytes(digest[start : start + 4]) % _OFFSETS for start in (0, 4, 8))
    return Grain(bank.depth[a : a + count], bank.chance[b : b + count], bank.color[c : c + count])


@cache
def _bank(bits: int) -> Grain:
    rng, count = generator(0, "grain"), _OFFSETS + 2**bits
    color = (rng.random((count, 3), np.float32) - 0.5) * np.float32(12**0.5)
    return Grain(rng.standard_normal(count, np.float32), rng.random(count, np.float32), color)
