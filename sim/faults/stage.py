"""What every fault works with: the world, the story of its undisturbed run, and a seeded choice."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from caprig.sim.faults.story import Story
from caprig.sim.world import World

T = TypeVar("T")
Ticks = Generator[None, None, T]
"""A fault is a generator that yields once for each tick of the world."""


@dataclass
class Stage:
    world: World
    story: Story
    rng: np.random.Generator
    onset: float | None = None

    def at_one_of(self, chances: Sequence[tuple[int, T]]) -> Ticks[T | None]:
        """Wait for one of these ticks, each as likely as the next, and give what goes with it."""
        if not chances:
            return None
        tick, subject = chances[int(self.rng.integers(len(chances)))]
        while self.world.tick < tick:
            yield
        return subject

    def strike(self) -> None:
        self.onset = round(self.world.now(), 3)
