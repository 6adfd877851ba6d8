"""RRT-Connect in joint space, bounded by a count and seeded, so that an episode reproduces exactly."""

from collections.abc import Callable

import numpy as np

from caprig.robot.geometry.transforms import Array

IsClear = Callable[[Array, Array], bool]

_SAMPLES = 300
_STRIDE = 0.5


class _Tree:
    def __init__(self, root: Array) -> None:
        self.nodes, self.parents = [root], [0]

    def grow(self, target: Array, is_clear: IsClear) -> bool:
        """Add one node on the way to `target`, if that way is clear."""
        distances = np.linalg.norm(np.array(self.nodes) - target, axis=1)
        parent = int(distances.argmin())
        near = self.nodes[parent]
        node = (
            target if distances[parent] <= _STRIDE else near + (target - near) * _STRIDE / distances[parent]
        )
        if not is_clear(near, node):
            return False
        self.nodes.append(node)
        self.parents.append(parent)
        return True

    def newest_to_root(self) -> list[Array]:
        indices = [len(self.nodes) - 1]
        while indices[-1]:
            indices.append(self.parents[indices[-1]])
        return [self.nodes[index] for index in indices]


def find_path(
    start: Array, goal: Array, limits: tuple[Array, Array], is_clear: IsClear
) -> list[Array] | None:
    """Corners from `start` to `goal` with a clear line between each pair, or None."""
    rng = np.random.default_rng(0)
    trees = _Tree(start), _Tree(goal)
    for sample in range(_SAMPLES):
        own, other = trees[sample % 2], trees[1 - sample % 2]
        # Samples spread out from the direct route, so that the arm makes the least detour that works.
        target = start + (goal - start) * rng.random() + rng.normal(0, 0.3 + sample / _SAMPLES, len(start))
        if not own.grow(np.clip(target, *limits), is_clear):
            continue
        while other.grow(own.nodes[-1], is_clear):
            if other.nodes[-1] is own.nodes[-1]:
                return _shortened(trees[0].newest_to_root()[::-1] + trees[1].newest_to_root()[1:], is_clear)
    return None


def _shortened(route: list[Array], is_clear: IsClear) -> list[Array]:
    kept = [0]
    while (here := kept[-1]) < len(route) - 1:
        skips = (
            index for index in range(len(route) - 1, here + 1, -1) if is_clear(route[here], route[index])
        )
        kept.append(next(skips, here + 1))
    return [route[index] for index in kept]
