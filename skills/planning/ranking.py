"""Going through candidates from the cheapest up, and examining only as many as that takes.

Every cost is a length: how far off a candidate is, or what its drawbacks are worth.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from typing import Protocol, TypeVar

import numpy as np

from caprig.robot.geometry.convex import Indices
from caprig.robot.geometry.transforms import Array

_GOOD_ENOUGH = 0.004
"""A candidate this near to the least that any other could cost is taken without looking further."""
_BATCH = 96


class _Costed(Protocol):
    @property
    def cost(self) -> float: ...


_Candidate = TypeVar("_Candidate", bound=_Costed)
_Item = TypeVar("_Item")


def merged(streams: Iterable[tuple[float, Iterable[_Candidate]]]) -> Iterator[_Candidate]:
    """Each stream is in order of cost, and comes with a lower bound on it. Those bounds must not fall."""
    heap: list[tuple[float, int, _Candidate, Iterator[_Candidate]]] = []
    serial = count()

    def advance(stream: Iterator[_Candidate]) -> None:
        head = next(stream, None)
        if head is not None:
            heapq.heappush(heap, (head.cost, next(serial), head, stream))

    for bound, stream in chain(streams, [(math.inf, ())]):
        while heap and heap[0][0] <= bound + _GOOD_ENOUGH:
            _, _, head, rest = heapq.heappop(heap)
            yield head
            advance(rest)
        advance(iter(stream))


def cheapest_first(bounds: Array, examine: Callable[[Indices], Iterable[_Candidate]]) -> Iterator[_Candidate]:
    """`examine` gives the usable ones of a batch in order of cost. None costs less than its bound (n,)."""
    order = np.argsort(bounds, kind="stable")[: np.count_nonzero(np.isfinite(bounds))]

    def examined(batch: Indices) -> Iterator[_Candidate]:
        yield from examine(batch)

    return merged((bounds[order[i]], examined(order[i : i + _BATCH])) for i in range(0, len(order), _BATCH))


def best_of_each(groups: Indices, costs: Array, most: int) -> Indices:
    """The indices of the `most` cheapest in each group, cheapest first. An infinite cost rules one out."""
    order = np.lexsort((costs, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    kept = order[(ranks < most) & np.isfinite(costs[order])]
    return kept[np.argsort(costs[kept], kind="stable")]


def labels(rows: Array) -> Indices:
    """(n,): equal for the rows (n, k) that round to the same whole numbers."""
    whole = np.rint(rows).astype(np.int64)
    whole -= whole.min(axis=0, initial=0)
    return np.asarray(np.ravel_multi_index(tuple(whole.T), whole.max(axis=0, initial=0) + 1))


def unless_empty(items: Iterator[_Item]) -> Iterator[_Item] | None:
    first = next(items, None)
    return None if first is None else chain([first], items)
